package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// maxReleaseBytes bounds Helm's record once it is unpacked.
const maxReleaseBytes = 24 << 20

// Release names one revision of a Helm release.
type Release struct {
	// Driver is where Helm keeps its records. The default is Secrets.
	Driver                    string
	Namespace, Name, Revision string
}

// Manifest is what Helm rendered for a revision.
type Manifest struct {
	Objects, Hooks []map[string]any
	// Version is the resourceVersion of Helm's record.
	Version string
}

// Manifest reads Helm's record of a revision.
func (c *Client) Manifest(ctx context.Context, release Release) (Manifest, error) {
	at := Location{"v1", "secrets", release.Namespace, fmt.Sprintf("sh.helm.release.v1.%s.v%s", release.Name, release.Revision)}
	switch strings.TrimSuffix(release.Driver, "s") {
	case "", "secret":
	case "configmap":
		at.Resource = "configmaps"
	default:
		return Manifest{}, fmt.Errorf("its objects cannot be compared, since Helm's %q driver is not supported", release.Driver)
	}
	var record struct {
		Metadata metav1.ObjectMeta
		Data     struct{ Release string }
	}
	if err := decode(at.collection(c.api.Get()).Name(at.Name).Do(ctx), &record); err != nil {
		return Manifest{}, fmt.Errorf("reading Helm's record of revision %s: %w", release.Revision, err)
	}
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(record.Data.Release))
	if at.Resource == "secrets" {
		packed = base64.NewDecoder(base64.StdEncoding, packed)
	}
	manifest, err := unpack(packed, release)
	if err != nil {
		// A parser's error can quote a secret.
		return Manifest{}, fmt.Errorf("the record %s is not one of Helm's, or is over %d MiB unpacked", at.Name, maxReleaseBytes>>20)
	}
	manifest.Version = record.Metadata.ResourceVersion
	return manifest, nil
}

func unpack(packed io.Reader, release Release) (manifest Manifest, err error) {
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return manifest, err
	}
	var record struct {
		Manifest string
		Hooks    []struct{ Manifest string }
	}
	if err := json.NewDecoder(io.LimitReader(unzipped, maxReleaseBytes)).Decode(&record); err != nil {
		return manifest, err
	}
	for _, hook := range record.Hooks {
		objects, _ := parseObjects(hook.Manifest, release) // they are read only to learn their secrets
		manifest.Hooks = append(manifest.Hooks, objects...)
	}
	manifest.Objects, err = parseObjects(record.Manifest, release)
	return manifest, err
}

func parseObjects(documents string, release Release) (objects []map[string]any, err error) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewBufferString(documents))
	for {
		var object map[string]any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return objects, err
		}
		items, isList := object["items"].([]any)
		if kind, _ := object["kind"].(string); !isList || !strings.HasSuffix(kind, "List") {
			items = []any{object}
		}
		for _, item := range items {
			if object, _ := item.(map[string]any); len(object) > 0 {
				objects = append(objects, asInstalled(object, release))
			}
		}
	}
}

// asInstalled gives an object Helm's marks of ownership, and a Secret the data that the API server stores.
func asInstalled(object map[string]any, release Release) map[string]any {
	set := func(text string, path ...string) {
		// A template can leave a map null, which cannot be set a field of.
		for i := range path[:len(path)-1] {
			if parent, found, _ := unstructured.NestedFieldNoCopy(object, path[:i+1]...); found && parent == nil {
				unstructured.RemoveNestedField(object, path[:i+1]...)
			}
		}
		_ = unstructured.SetNestedField(object, text, path...) // the API server would have refused anything but maps
	}
	set("Helm", "metadata", "labels", "app.kubernetes.io/managed-by")
	set(release.Name, "metadata", "annotations", "meta.helm.sh/release-name")
	set(release.Namespace, "metadata", "annotations", "meta.helm.sh/release-namespace")

	if plain, _ := object["stringData"].(map[string]any); object["kind"] == "Secret" {
		for key, entry := range plain {
			text, _ := entry.(string)
			set(base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
		}
		delete(object, "stringData")
	}
	return object
}
