package manifest

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
)

// knownKind is a kind whose fields the rules rely on.
type knownKind struct {
	name, group string
	versions    []string
	shape       reflect.Type
}

var knownKinds = []knownKind{
	{"Stack", "pulumi.com", []string{"v1", "v1alpha1"}, reflect.TypeFor[stack]()},
	{"Program", "pulumi.com", []string{"v1"}, reflect.TypeFor[program]()},
	{"Workspace", "auto.pulumi.com", []string{"v1alpha1"}, reflect.TypeFor[workspace]()},
	{"Update", "auto.pulumi.com", []string{"v1alpha1"}, reflect.TypeFor[update]()},
	{"Policy", v1alpha1.GroupVersion.Group, []string{v1alpha1.GroupVersion.Version}, reflect.TypeFor[v1alpha1.Policy]()},
	{"Exception", v1alpha1.GroupVersion.Group, []string{v1alpha1.GroupVersion.Version}, reflect.TypeFor[v1alpha1.Exception]()},
	{"Namespace", "", []string{"v1"}, reflect.TypeFor[corev1.Namespace]()},
	{"PersistentVolumeClaim", "", []string{"v1"}, reflect.TypeFor[corev1.PersistentVolumeClaim]()},
	{"PersistentVolume", "", []string{"v1"}, reflect.TypeFor[corev1.PersistentVolume]()},
	{"StatefulSet", "apps", []string{"v1"}, reflect.TypeFor[appsv1.StatefulSet]()},
}

func (k knownKind) apiVersion() string {
	return schema.GroupVersion{Group: k.group, Version: k.versions[0]}.String()
}

// Field returns the path of a field under its keys.
func Field(keys ...string) document.Path {
	path := make(document.Path, len(keys))
	for i, key := range keys {
		path[i] = ast.String(key)
	}
	return path
}

// check returns the object as the API server would take it, or why it would not.
func (d Document) check(allowUnknown bool) (document.Object, []error) {
	kind, err := d.identify(allowUnknown)
	if err != nil {
		return d.Object, []error{err}
	}
	c := checker{document: d, allowUnknown: allowUnknown}
	if kind == nil {
		if metadata := d.Object.Get("metadata"); metadata != nil {
			c.value(metadata, reflect.TypeFor[metav1.ObjectMeta](), Field("metadata"))
		}
		return c.withoutNulls(), c.problems
	}
	c.value(d.Object.Term(), kind.shape, nil)
	if len(c.problems) == 0 && d.Object.Name() == "" && d.Object.Text("metadata", "generateName") == "" {
		c.fail(Field("metadata", "name"), "is missing")
	}
	return c.withoutNulls(), c.problems
}

// identify returns the object's kind, or nil for one whose fields we do not know.
// What only nearly names a known kind is an error, for no rule would see it.
func (d Document) identify(allowUnknown bool) (*knownKind, error) {
	for _, key := range []string{"apiVersion", "kind"} {
		if d.Object.Text(key) == "" {
			return nil, d.missing(key)
		}
	}
	name, apiVersion := d.Object.Text("kind"), d.Object.Text("apiVersion")
	written, err := schema.ParseGroupVersion(apiVersion)
	switch {
	case err != nil || !nameLike(apiVersion, "-./"):
		return nil, d.Errorf(Field("apiVersion"), "apiVersion %q is not GROUP/VERSION", apiVersion)
	case !nameLike(name, "-"):
		return nil, d.Errorf(Field("kind"), "kind %+q can hold only ASCII letters, digits and hyphens", name)
	case d.Object.Get("items") != nil:
		return nil, d.Errorf(Field("items"), "kubectl would apply the items of this %s in its place: did you mean kind \"List\"?", name)
	}
	for i, kind := range knownKinds {
		if name != kind.name || written.Group != kind.group {
			continue
		}
		if !slices.Contains(kind.versions, written.Version) && !allowUnknown {
			return nil, d.wrongAPIVersion(kind)
		}
		return &knownKinds[i], nil
	}

	var names []string
	for _, kind := range knownKinds {
		if mistakable(written.Group, kind.group) {
			if name == kind.name {
				return nil, d.wrongAPIVersion(kind)
			}
			names = append(names, kind.name)
		}
	}
	ours := slices.ContainsFunc(knownKinds, func(kind knownKind) bool { return kind.group == written.Group && custom(kind.group) })
	if hint := suggestion(name, names); hint != "" || ours && !allowUnknown {
		return nil, d.Errorf(Field("kind"), "unknown kind %q in %q%s", name, apiVersion, hint)
	}
	return nil, nil
}

func nameLike(text, punctuation string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

func (d Document) missing(key string) error {
	if value := d.Object.Get(key); value != nil {
		return d.Errorf(Field(key), "%s must be a string that is not empty", key)
	}
	err := d.Errorf(nil, "%s is missing", key)
	d.Object.Each(func(other string, _ *ast.Term) {
		if hint := suggestion(other, []string{key}); hint != "" {
			err = d.Errorf(Field(other), "unknown field %q%s", other, hint)
		}
	})
	return err
}

func (d Document) wrongAPIVersion(kind knownKind) error {
	return d.Errorf(Field("apiVersion"), "there is no %s in %q: did you mean %q?", kind.name, d.Object.Text("apiVersion"), kind.apiVersion())
}

// mistakable reports whether someone who wrote one group may have meant the other. Other
// projects have a Stack, a Workspace or a Policy too, in groups of their own.
func mistakable(written, group string) bool {
	if !custom(written) {
		return true
	}
	written = strings.ToLower(written)
	project := func(name string) string {
		labels := strings.Split(name, ".")
		return labels[max(len(labels)-2, 0)]
	}
	return custom(group) && distance(project(written), project(group)) <= 1
}

// custom reports whether a group may be a CRD's.
func custom(group string) bool { return strings.Contains(group, ".") }
