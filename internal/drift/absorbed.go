package drift

import (
	"slices"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
)

// A refresh, by hand or in a deployment, writes drift into the state. Known drift does not end with that.

// MaxAdopted is how many adopted or restored values a Stack's record keeps.
const MaxAdopted = 500

// Remember adds keys to a record's adopted values. The oldest make room.
func Remember(adopted, keys []string) []string {
	all := append(slices.DeleteFunc(slices.Clone(adopted), func(key string) bool { return slices.Contains(keys, key) }), keys...)
	return all[max(len(all)-MaxAdopted, 0):]
}

// AdoptionKey names a field and its live value. A hidden value is left out, since it could be guessed from a digest.
func AdoptionKey(found Finding, valueHidden bool) string {
	if valueHidden || found.Secret {
		found.ActualDigest = ""
	}
	return found.Location().Digest(16, found.ActualDigest)
}

func (e Evidence) isAdopted(found Finding) bool {
	return slices.Contains(e.Adopted, AdoptionKey(found, false)) || slices.Contains(e.Adopted, AdoptionKey(found, true))
}

// open lists the known findings that nobody has adopted.
func (e Evidence) open() []Finding {
	return slices.DeleteFunc(slices.Clone(e.Known), func(known Finding) bool { return known.Object != "" || e.isAdopted(known) })
}

// TakeAbsorbed has the program checked for the known drift of declared properties that the state has taken in.
// targets are the Stack's.
func (e *Evidence) TakeAbsorbed(targets []string) {
	e.Unverified = slices.Clone(e.Unverified)
	distrust := func(urn string, paths ...string) {
		i := slices.IndexFunc(e.Unverified, func(u v1alpha1.UnverifiedResource) bool { return u.URN == urn })
		switch {
		case i < 0 && len(e.Unverified) < maxItems:
			e.Unverified = append(e.Unverified, v1alpha1.UnverifiedResource{URN: urn, Paths: paths})
		case i < 0, len(e.Unverified[i].Paths) == 0:
		case len(paths) == 0, len(e.Unverified[i].Paths) == MaxUnverifiedPaths:
			e.Unverified[i].Paths = nil
		case !slices.Contains(e.Unverified[i].Paths, paths[0]):
			e.Unverified[i].Paths = slices.Concat(e.Unverified[i].Paths, paths)
		}
	}
	refreshed := e.refreshedDifferences()
	for _, absorbed := range e.Refresh.Absorbed {
		stillShown := slices.ContainsFunc(refreshed[absorbed.URN], func(d report.Difference) bool {
			return d.Path == absorbed.Path && d.Secret
		})
		if absorbed.Declared && !stillShown {
			distrust(absorbed.URN, absorbed.Path)
		}
	}
	for _, known := range e.open() {
		_, listed := refreshed[known.URN]
		if known.Path == "" && !listed && finished(e.Refresh) && (len(targets) == 0 || slices.Contains(targets, known.URN)) {
			distrust(known.URN)
		}
	}
}

// MaxUnverifiedPaths is how many paths an unverified resource can list. Past it, all of them count.
const MaxUnverifiedPaths = 20

// restoredKey names a stale value in the state, and the right one that was put back.
func restoredKey(found Finding) string {
	return found.Location().Digest(16, "restored", found.ExpectedDigest, found.ActualDigest)
}

// isRestored reports whether a difference from the state only undoes undeclared drift that the state took in.
func (e Evidence) isRestored(found Finding) bool {
	return found.Origin != report.FromProvider && found.ExpectedDigest+found.ActualDigest != "" &&
		(slices.Contains(e.Adopted, restoredKey(found)) || slices.ContainsFunc(e.open(), func(known Finding) bool {
			return known.Location() == found.Location() && known.ExpectedDigest == found.ActualDigest && known.ActualDigest == found.ExpectedDigest
		}))
}
