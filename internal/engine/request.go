package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// The operations of an AdmissionRequest.
const (
	Create  = "CREATE"
	Update  = "UPDATE"
	Delete  = "DELETE"
	Connect = "CONNECT"
)

var operations = []string{Create, Update, Delete, Connect}

// Request is an AdmissionRequest: what rules see as input.review.
type Request struct {
	Review      document.Object
	Operation   string
	Kind        schema.GroupKind
	Object, Old document.Object
}

// ReadReview takes the request out of an AdmissionReview.
func ReadReview(review document.Object) (Request, error) {
	request := requestOf(review.Object("request"))
	switch {
	case review.Text("kind") != "AdmissionReview":
		return request, errors.New("its kind is not AdmissionReview")
	case !request.Review.Exists():
		return request, errors.New("it has no request")
	case !slices.Contains(operations, request.Operation):
		return request, fmt.Errorf("request.operation is not one of %s", strings.Join(operations, ", "))
	case request.Kind.Kind == "":
		return request, errors.New("request.kind.kind is missing")
	case !request.Object.Exists() && (request.Operation == Create || request.Operation == Update):
		return request, fmt.Errorf("a request to %s needs request.object", request.Operation)
	case !request.Old.Exists() && (request.Operation == Update || request.Operation == Delete):
		return request, fmt.Errorf("a request to %s needs request.oldObject", request.Operation)
	}
	if kind := request.Subject().Text("kind"); kind != "" && kind != request.Kind.Kind {
		return request, errors.New("request.kind is not the kind of its object")
	}
	// A review written by hand may leave it out, and must not escape its namespace's Policies by that.
	if namespace := request.Subject().Namespace(); namespace != "" && request.Review.Text("namespace") == "" {
		request.Review = request.Review.WithText(namespace, "namespace")
	}
	return request, nil
}

// NewRequest describes a change that no API server sent: a create when there is no old
// object, a delete when there is no new one.
func NewRequest(object, old document.Object) Request {
	operation, subject := Update, object
	if !old.Exists() {
		operation = Create
	} else if !object.Exists() {
		operation, subject = Delete, old
	}
	kind := subject.GroupVersionKind()
	text := func(key, value string) [2]*ast.Term { return member(key, ast.StringTerm(value)) }
	group, version := text("group", kind.Group), text("version", kind.Version)
	members := [][2]*ast.Term{
		text("operation", operation),
		member("kind", ast.ObjectTerm(group, version, text("kind", kind.Kind))),
		member("resource", ast.ObjectTerm(group, version, text("resource", inventory.ResourceOf(kind.GroupKind()).Resource))),
		text("name", subject.Name()),
		member("object", object.Term()),
		member("oldObject", old.Term()),
		member("userInfo", ast.InternedEmptyObject),
		member("dryRun", ast.InternedTerm(false)),
	}
	if namespace := subject.Namespace(); namespace != "" {
		members = append(members, text("namespace", namespace))
	}
	return requestOf(document.AsObject(ast.ObjectTerm(members...)))
}

func member(key string, value *ast.Term) [2]*ast.Term { return ast.Item(document.Key(key), value) }

func requestOf(review document.Object) Request {
	return Request{
		Review:    review,
		Operation: review.Text("operation"),
		Kind:      schema.GroupKind{Group: review.Text("kind", "group"), Kind: review.Text("kind", "kind")},
		Object:    review.Object("object"),
		Old:       review.Object("oldObject"),
	}
}

// Subject returns the object that the request is about: for a delete, the old one.
func (r Request) Subject() document.Object {
	if r.Operation == Delete {
		return r.Old
	}
	return r.Object
}

// Name says what the request is about.
func (r Request) Name() v1alpha1.Subject { return r.target().subject() }

// User returns who sent the request.
func (r Request) User() string { return r.Review.Text("userInfo", "username") }

// DryRun reports whether the request will store nothing.
func (r Request) DryRun() bool { return r.Review.True("dryRun") }

// WithObject returns the request as it is after a mutation.
func (r Request) WithObject(object document.Object) Request {
	return requestOf(r.Review.With(object.Term(), "object"))
}

// asCreate returns the request that the same user would send to create object.
func (r Request) asCreate(object document.Object) Request {
	return requestOf(r.Review.WithText(Create, "operation").With(object.Term(), "object").
		With(ast.InternedNullTerm, "oldObject").With(ast.InternedTerm(false), "dryRun"))
}

var workspacePod = regexp.MustCompile(`^(.+)-workspace-\d+$`)

// Run returns the Workspace whose pod the requester's token names, if it names such a pod.
// Only the rules check that the Workspace is real.
func (r Request) Run() (namespace, workspace string) {
	for _, pod := range document.Texts(r.Review.Get("userInfo", "extra", "authentication.kubernetes.io/pod-name")) {
		account, ok := strings.CutPrefix(r.User(), "system:serviceaccount:")
		if parts := workspacePod.FindStringSubmatch(pod); ok && parts != nil {
			namespace, _, _ = strings.Cut(account, ":")
			return namespace, parts[1]
		}
	}
	return "", ""
}

// target is an object's identity.
type target struct {
	kind            schema.GroupKind
	namespace, name string
}

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

func targetOf(object document.Object) target {
	return target{object.GroupVersionKind().GroupKind(), object.Namespace(), object.Name()}
}

func (r Request) target() target {
	t := target{r.Kind, r.Review.Text("namespace"), r.Subject().Name()}
	if t.name == "" {
		t.name = r.Review.Text("name") + r.Subject().Text("metadata", "generateName")
	}
	if t.kind == namespaceKind { // the API server puts a Namespace's name there
		t.namespace = ""
	}
	return t
}

func (t target) subject() v1alpha1.Subject {
	return v1alpha1.Subject{Kind: t.kind.Kind, Namespace: t.namespace, Name: t.name}
}
