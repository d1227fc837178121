package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/manifest"
)

// templateOf returns a template of the kind Probe. Its Rego starts on line 10.
func templateOf(validation, rego string) string {
	return `apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: probe}
spec:
  crd: {spec: {names: {kind: Probe}, validation: {` + validation + `}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package probe
      ` + strings.ReplaceAll(rego, "\n", "\n      ") + "\n"
}

// saying returns a template whose one violation is a value.
func saying(expression string) string {
	return templateOf("", `violation[{"msg": sprintf("%v", [`+expression+`])}] { true }`)
}

func constraintOf(spec string) string {
	return "---\n{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Probe, metadata: {name: mine}, spec: {" + spec + "}}\n"
}

func documents(t *testing.T, text string) []manifest.Document {
	t.Helper()
	found, err := manifest.Read("f.yaml", strings.NewReader(text), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func object(t *testing.T, apiVersion, kind, metadata string) document.Object {
	t.Helper()
	return documents(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}}", apiVersion, kind, metadata))[0].Object
}

func create(object document.Object) engine.Request {
	return engine.NewRequest(object, document.Object{})
}

func load(t *testing.T, text string) (*engine.Engine, error) {
	t.Helper()
	constraints, err := Translate(documents(t, text))
	if err != nil {
		return nil, err
	}
	return engine.Load([]engine.Source{{Name: "test", Constraints: constraints}})
}

// judge returns "action message" for each finding of the Constraints in text.
func judge(t *testing.T, text string, request engine.Request, facts inventory.Facts) []string {
	t.Helper()
	loaded, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	verdict, err := loaded.Validate(t.Context(), request, facts)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, finding := range verdict.Findings {
		if rule, _ := loaded.Rule(finding.Rule); !rule.BuiltIn() {
			found = append(found, string(finding.Action)+" "+finding.Message)
		}
	}
	return found
}

func want(t *testing.T, got []string, findings ...string) {
	t.Helper()
	if !slices.Equal(got, findings) {
		t.Errorf("got %q, want %q", got, findings)
	}
}

func pod(t *testing.T) document.Object {
	t.Helper()
	return object(t, "v1", "Pod", "name: web, namespace: shop, labels: {app: web}")
}

func TestOldSyntaxLibrariesAndLenientBuiltinsWork(t *testing.T) {
	text := templateOf("", `import data.lib.names
violation[{"msg": "bad", "details": {"n": n}, "field": 7}] { n := [1, 2][_]; names.bad(input.review.name) }
violation[{"msg": "never"}] { to_number(input.review.name) }`) +
		"    libs: [\"package lib.names\\nbad(name) { re_match(`^w`, name) }\"]\n"
	want(t, judge(t, text+constraintOf(""), create(pod(t)), inventory.NewFiles()), "deny bad", "deny bad")
}

func TestACallThatCannotSucceedIsOnlyUndefined(t *testing.T) {
	rego := `limit(options) = options.limit
over(n) { n > limit({"name": "cpu"}) }
over(n) { n > 9 }
violation[{"msg": "never"}] { over(1) }
violation[{"msg": "bad"}] { limit({"limit": 1}) == 1 }
` + strings.Repeat(`violation[{"msg": "never"}] { limit({"name": "cpu"}) }`+"\n", 12) // more than OPA's limit of errors
	want(t, judge(t, templateOf("", rego)+constraintOf(""), create(pod(t)), inventory.NewFiles()), "deny bad")

	for call, cause := range map[string]string{"upper(1)": "upper: invalid argument", "absent(1)": "undefined function absent"} {
		text := templateOf("", rego+"violation[x] { x := "+call+" }")
		if _, err := load(t, text+constraintOf("")); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("beside %s: got %v, want %q", call, err, cause)
		}
	}
}

func TestRegoIsFoundAmongOtherEnginesAndMayBeVersionOne(t *testing.T) {
	head, _, _ := strings.Cut(saying("1"), "    rego:")
	cel := head + "    code:\n    - {engine: K8sNativeValidation, source: {validations: []}}\n"
	rego := "    - {engine: Rego, source: {version: v1, rego: \"package p\\nviolation contains {`msg`: `new`} if true\"}}\n"
	want(t, judge(t, cel+rego+constraintOf(""), create(pod(t)), inventory.NewFiles()), "deny new")

	if _, err := load(t, cel); err != nil {
		t.Errorf("a CEL template that nothing uses gives %v", err)
	}
	if _, err := load(t, cel+constraintOf("")); err == nil || !strings.Contains(err.Error(), "CEL is not supported") {
		t.Errorf("got %v", err)
	}
}

func TestTemplatesAndConstraintsMayShareNames(t *testing.T) {
	text := saying(`"one"`) + constraintOf("") + "---\n" + strings.ReplaceAll(saying(`"two"`)+constraintOf(""), "Probe", "Other")
	want(t, judge(t, text, create(pod(t)), inventory.NewFiles()), "deny two", "deny one")
	loaded, _ := load(t, text)
	if _, err := loaded.Rule("other-mine"); err != nil {
		t.Error(err)
	}
}

func TestTheEnforcementActionSetsTheMode(t *testing.T) {
	scoped := func(action, point string) string {
		return fmt.Sprintf("{action: %s, enforcementPoints: [{name: %q}]}", action, point)
	}
	for spec, action := range map[string]string{
		"deny": "deny", "warn": "warn", "dryrun": "audit",
		"scoped, scopedEnforcementActions: [" + scoped("deny", "*") + "," + scoped("warn", "*") + "]":                                          "deny",
		"scoped, scopedEnforcementActions: [" + scoped("deny", "audit.gatekeeper.sh") + "," + scoped("warn", "validation.gatekeeper.sh") + "]": "warn",
		"scoped, scopedEnforcementActions: [" + scoped("deny", "gator.gatekeeper.sh") + "]":                                                    "audit",
	} {
		want(t, judge(t, saying("1")+constraintOf("enforcementAction: "+spec), create(pod(t)), inventory.NewFiles()), action+" 1")
	}
}

func TestDeletesAreJudgedOnlyWhenAskedForAndShowTheOldObject(t *testing.T) {
	text, remove := saying("input.review.object.metadata.name"), engine.NewRequest(document.Object{}, pod(t))
	want(t, judge(t, text+constraintOf(""), remove, inventory.NewFiles()))
	want(t, judge(t, text+"    operations: [DELETE]\n"+constraintOf(""), remove, inventory.NewFiles()), "deny web")
}

func TestAnOldViolationIsNotTolerated(t *testing.T) {
	update := engine.NewRequest(pod(t).WithText("node", "spec", "nodeName"), pod(t))
	want(t, judge(t, saying("1")+constraintOf(""), update, inventory.NewFiles()), "deny 1")
}

func TestAFinalizerCanAlwaysBeTakenOff(t *testing.T) {
	update := engine.NewRequest(pod(t), object(t, "v1", "Pod", "name: web, namespace: shop, labels: {app: web}, finalizers: [a]"))
	want(t, judge(t, saying("1")+constraintOf(""), update, inventory.NewFiles()), "warn 1")

	selective := saying("1") + constraintOf("match: {namespaceSelector: {matchLabels: {tier: gold}}}")
	for action, request := range map[string]engine.Request{"warn": update, "deny": create(pod(t))} {
		found := judge(t, selective, request, noNamespaces{inventory.NewFiles()})
		if len(found) != 1 || !strings.HasPrefix(found[0], action+" could not be evaluated") {
			t.Errorf("with no Namespace to match by, want a %s, got %q", action, found)
		}
	}
}

type noNamespaces struct{ inventory.Facts }

func (noNamespaces) Find(context.Context, inventory.Query) ([]document.Object, error) {
	return nil, errors.New("the API server is away")
}

func TestATemplateSeesItsNamespaceObject(t *testing.T) {
	shop := object(t, "v1", "Namespace", "name: shop, labels: {tier: gold}")
	text := saying("input.review.namespaceObject.metadata.labels.tier") + constraintOf("")
	want(t, judge(t, text, create(pod(t)), inventory.NewFiles(shop)), "deny gold")
	want(t, judge(t, saying("input.review.namespaceObject")+constraintOf(""), create(shop), inventory.NewFiles(shop)), "deny null")
}

func TestMatchFollowsGatekeeper(t *testing.T) {
	shop := object(t, "v1", "Namespace", "name: shop, labels: {tier: gold}")
	requests := map[string]engine.Request{
		"pod":        create(pod(t)),
		"deployment": create(object(t, "apps/v1", "Deployment", "generateName: web-, namespace: kube-system")),
		"namespace":  create(shop),
		"node":       create(object(t, "v1", "Node", "name: big-web")),
		"unlabelled": engine.NewRequest(object(t, "v1", "Secret", "name: key, namespace: lab"), object(t, "v1", "Secret", "name: key, namespace: lab, labels: {app: web}")),
	}
	for match, matched := range map[string]string{
		``: "deployment namespace node pod unlabelled",
		`kinds: [{apiGroups: [""], kinds: [Pod, Deployment]}, {apiGroups: [apps], kinds: [Node]}]`: "pod",
		`kinds: [{apiGroups: ["*"], kinds: [Deployment]}]`:                                         "deployment",
		`kinds: [{apiGroups: [apps]}]`:                                                             "deployment",
		`scope: Cluster`:                                                                           "namespace node",
		`scope: Namespaced`:                                                                        "deployment pod unlabelled",
		`namespaces: [shop]`:                                                                       "namespace node pod",
		`namespaces: ["kube-*", "*a*"]`:                                                            "deployment node unlabelled",
		`excludedNamespaces: ["*-system", shop]`:                                                   "node unlabelled",
		`name: web`:                                                                                "pod",
		`name: "web*"`:                                                                             "deployment pod",
		`name: "*-"`:                                                                               "",
		`name: "*web"`:                                                                             "node pod",
		`labelSelector: {matchLabels: {app: web}}`:                                                 "pod unlabelled",
		`namespaceSelector: {matchLabels: {tier: gold}}`:                                           "namespace node pod",
		`namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: lab}}`:         "node unlabelled",
		`namespaceSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}`: "deployment node unlabelled",
	} {
		loaded, err := load(t, saying("1")+constraintOf("match: {"+match+"}"))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for name, request := range requests {
			verdict, err := loaded.Validate(t.Context(), request, inventory.NewFiles(shop))
			if err == nil && slices.ContainsFunc(verdict.Findings, func(f engine.Finding) bool { return f.Rule == "mine" && !f.Failed }) {
				got = append(got, name)
			}
		}
		if slices.Sort(got); strings.Join(got, " ") != matched {
			t.Errorf("{%s} matches %q, want %s", match, got, matched)
		}
	}
}

const sizes = `openAPIV3Schema: {type: object, properties: {max: {type: integer, default: 3}, ` +
	`ports: {type: array, items: {type: object, required: [port], properties: {port: {type: integer}, tls: {type: boolean, default: true}}}}}}`

func TestParametersGetTheSchemasDefaults(t *testing.T) {
	const rego = `violation[{"msg": json.marshal(input.parameters)}] { true }`
	for _, test := range []struct{ validation, spec, want string }{
		{sizes, "", `{}`},
		{sizes, "parameters: {max: null}", `{"max":3}`},
		{sizes, "parameters: {max: 0, ports: [{port: 1}]}", `{"max":0,"ports":[{"port":1,"tls":true}]}`},
		{strings.Replace(sizes, "object,", "object, default: {},", 1), "", `{"max":3}`},
		{"legacySchema: true, " + sizes, "parameters: {other: 1}", `{"max":3,"other":1}`},
		{"", "parameters: {other: 1}", `{"other":1}`},
	} {
		want(t, judge(t, templateOf(test.validation, rego)+constraintOf(test.spec), create(pod(t)), inventory.NewFiles()), "deny "+test.want)
	}
}

func TestAConstraintThatDoesNotFitIsRefused(t *testing.T) {
	for spec, cause := range map[string]string{
		`parameters: {max: three}`:   "spec.parameters.max must be of type integer",
		`parameters: {maxx: 1}`:      `unknown field "spec.parameters.maxx": the template has max, ports`,
		`parameters: {ports: [{}]}`:  "port is required",
		`enforcementAction: block`:   `enforcementAction "block" is not one of`,
		`enforcementAction: scoped`:  "enforcementAction scoped needs",
		`match: {namespace: [shop]}`: `did you mean "namespaces"?`,
		`match: {scope: cluster}`:    `spec.match.scope is "cluster"`,
		`match: {source: Generated}`: "workloads are not expanded",
		`match: {name: "a*b"}`:       "a * can only stand at either end",
		`match: {labelSelector: {matchExpressions: [{key: a, operator: Is}]}}`:                                  "spec.match.labelSelector",
		`enforcementAction: scoped, scopedEnforcementActions: [{action: deny, enforcementPoints: [{name: x}]}]`: `unknown enforcement point "x"`,
	} {
		_, err := load(t, templateOf(sizes, "violation[x] { x := 1 }")+constraintOf(spec))
		if !errors.Is(err, ErrInvalidConstraint) || !strings.HasPrefix(err.Error(), "f.yaml:12: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("{%s} gives %v, want %q", spec, err, cause)
		}
	}
}

func TestAMistakeInATemplateIsNamedWithItsLineInTheFile(t *testing.T) {
	for text, cause := range map[string]string{
		templateOf("", "violation[x] {\n x := := }"):                     "f.yaml:11: unexpected",
		templateOf("", "violation[x] { x := absent(1) }"):                "f.yaml:10: undefined function absent",
		templateOf("", "violation[x] { x := http.send({}) }"):            "f.yaml:10: http.send is not allowed",
		templateOf("", "violation[x] { x := upper(1) }"):                 "f.yaml:10: upper: invalid argument",
		templateOf("", "deny[x] { x := 1 }"):                             "f.yaml:8: the template's Rego has no violation rule",
		templateOf("openAPIV3Schema: {$ref: '#/a'}", "violation[1]"):     "f.yaml:5: a CRD's schema cannot use $ref",
		templateOf("openAPIV3Schema: {properties: [a]}", "violation[1]"): "f.yaml:5: openAPIV3Schema is not a valid schema",
		saying("1") + "    operations: [PATCH]\n":                        `f.yaml:11: operation "PATCH"`,
		saying("1") + "---\n" + saying("2"):                              `f.yaml:12: "Probe" is already defined`,
		strings.Replace(saying("1"), "admission.k8s", "other", 1):        "f.yaml:6: spec.targets must have one entry",
		strings.Replace(saying("1"), "kind: Probe", "kind: Prob", 1):     `no ConstraintTemplate among the policy files defines "Probe"`,
		"{apiVersion: mutations.gatekeeper.sh/v1, kind: Assign}\n":       `"Assign.mutations.gatekeeper.sh" is not supported`,
	} {
		if _, err := load(t, text+constraintOf("")); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// watchedFacts records what it is asked, and may fail to answer.
type watchedFacts struct {
	*inventory.Files

	asked []string
	err   error
}

func (w *watchedFacts) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	if query.Resource != "namespaces" && query.Resource != "exceptions.pulwark.dev" { // the engine's own questions
		w.asked = append(w.asked, query.Resource+"/"+query.Namespace+"/"+query.Name)
	}
	objects, _ := w.Files.Find(ctx, query)
	return objects, w.err
}

func TestTheInventoryIsReadOnlyAsFarAsATemplateLooks(t *testing.T) {
	files := inventory.NewFiles(object(t, "v1", "Service", "name: a, namespace: shop"),
		object(t, "v1", "Service", "name: b, namespace: lab"), object(t, "v1", "Node", "name: big"))
	declared := strings.NewReplacer("{name: probe}", `{name: probe, annotations: {`+syncAnnotation+`: '"[[{"groups": [""], "versions": ["v1"], "kinds": ["Service"]}]]"'}}`)
	anyService := saying(`{n | data.inventory.namespace[_][_].Service[n]}`)
	for _, test := range []struct{ template, found, asked string }{
		{saying(`data.inventory.cluster.v1.Node.big.kind`), "Node", "nodes//big"},
		{saying(`{n | data.inventory.namespace[input.review.namespace].v1.Service[n]}`), `{"a"}`, "services/shop/"},
		{saying(`{n | data.inventory.namespace[_].v1.Service[n]}`), `{"a", "b"}`, "services//"},
		{saying(`count([1 | data.inventory.namespace.shop.v1.Service.b])`), "0", "services/shop/b"},
		{declared.Replace(anyService), `{"a", "b"}`, "services//"},
		{anyService, `{"a", "b"}`, "*//"},
	} {
		facts := &watchedFacts{Files: files}
		want(t, judge(t, test.template+constraintOf(""), create(pod(t)), facts), "deny "+test.found)
		want(t, facts.asked, test.asked)
	}
}

func TestAnInventoryThatCannotBeReadIsNotTakenForEmpty(t *testing.T) {
	text := templateOf("", `violation[{"msg": "taken"}] { data.inventory.cluster.v1.Node[_] }`) + constraintOf("")
	facts := &watchedFacts{Files: inventory.NewFiles(), err: errors.New("forbidden")}
	want(t, judge(t, text, create(pod(t)), facts), "deny could not be evaluated: cannot read nodes: forbidden")
}

func FuzzTranslate(f *testing.F) {
	f.Add(templateOf(sizes, `violation[{"msg": "m"}] { data.inventory.cluster.v1.Node[_] }`) +
		constraintOf(`parameters: {ports: [{port: 1}]}, match: {name: "a*", labelSelector: {matchLabels: {a: b}}}, enforcementAction: warn`))
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := manifest.Read("f.yaml", strings.NewReader(text), manifest.Options{})
		rules, err := Translate(found)
		if err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Fatalf("the error names no file: %v", err)
		}
		for _, rule := range rules {
			if rule.ID == "" || rule.Mode == "" || rule.Applies == nil || rule.Modules["entry"] == nil {
				t.Fatalf("an incomplete rule: %+v", rule)
			}
		}
	})
}
