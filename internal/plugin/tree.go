package plugin

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/policy"
)

// tree is a project's files and the changes to them. It collects conflicts, so
// that the user sees them all at once.
type tree struct {
	existing, written map[string]string
	force             bool
	notes             []string
	errs              []error
}

func (t *tree) notef(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *tree) failf(format string, args ...any) {
	t.errs = append(t.errs, fmt.Errorf(format, args...))
}

func (t *tree) read(file string) (string, bool) {
	if content, found := t.written[file]; found {
		return content, true
	}
	content, found := t.existing[file]
	return content, found
}

func (t *tree) hasFilesIn(dir string) bool {
	for file := range t.existing {
		if strings.HasPrefix(file, dir+"/") {
			return true
		}
	}
	return false
}

// put writes a whole file. Without --force it refuses to replace one with other content.
func (t *tree) put(file, content string) {
	current, exists := t.read(file)
	switch {
	case exists && strings.ReplaceAll(strings.TrimPrefix(current, bom), "\r\n", "\n") == content:
	case exists && !t.force:
		fix := "pass --force to overwrite it"
		if strings.Contains(content, v1alpha1.DriftPolicyKind) {
			fix += ", or another --name to add a policy"
		}
		t.failf("%s exists and differs from what these flags would write; %s", file, fix)
	default:
		t.written[file] = content
	}
}

func (t *tree) putTemplate(file, template string, o options) {
	content, err := render(template, o)
	if err != nil {
		t.failf("writing %s: %w", file, err)
		return
	}
	t.put(file, content)
}

var limitLine = regexp.MustCompile(
	`(?m)^[ \t]*["']?` + regexp.QuoteMeta(v1alpha1.AnnotationLimit) + `["']?:[ \t]+([^\s#]+)`)

// putLimit writes the file that has a Namespace's limit. If the file exists, only that value changes.
func (t *tree) putLimit(file, template string, o options) {
	limit := policy.ParseLimit(cmp.Or(o.Limit, "0"))
	current, exists := t.read(file)
	switch at := limitLine.FindStringSubmatchIndex(current); {
	case !exists:
		o.Limit = limit.String()
		t.putTemplate(file, template, o)
	case at == nil && o.Limit == "":
		return // the installation's default applies, whatever that is
	case at == nil:
		t.failf("%s does not set the limit; add the annotation %s: %q to it", file, v1alpha1.AnnotationLimit, limit)
	default:
		switch written := policy.ParseLimit(strings.Trim(current[at[2]:at[3]], `"'`)); {
		case o.Limit == "" || written == limit:
			limit = written
		case t.force:
			t.written[file] = current[:at[2]] + strconv.Quote(limit.String()) + current[at[3]:]
		default:
			t.failf("%s sets the limit to %s; pass --force to make it %s", file, written, limit)
		}
	}

	if o.remediates() && !limit.Allows(1) {
		t.failf("the webhook would refuse autoRemediate, since the limit in namespace %s is %s; "+
			"set it with --%s N", o.Namespace, limit, limitFlag)
	}
}
