package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

//go:embed testdata
var recordings embed.FS

// serial marks the places in a review where each request gets a number of its own.
const serial = "@@@@@@@@@@@@"

// uid is that of every review, up to its serial number.
const uid = "8bb17fc4-ed99-4688-96d7-"

// A review is an AdmissionReview and the answer that it must get.
type review struct {
	name string
	body string
	// deniedBy is the rule that refuses it; empty if it is allowed.
	deniedBy string
	patched  bool
}

func comparedReviews() []review {
	return []review{
		stackCreate(),
		{name: "stack-create-denied", deniedBy: "plaintext-secret", body: edit(stackCreate().body,
			`"AWS_REGION":{"literal":{"value":"eu-west-1"}`, `"DB_PASSWORD":{"literal":{"value":"made-up-`+serial+`"}`)},
		{name: "finalizer-update", body: anotherStack(recorded("stack-operator-adds-finalizer"))},
		{name: "deployment-update", body: edit(recorded("deployment-update"),
			`"name":"web"`, `"name":"web-`+serial+`"`, `"value":"hi"`, `"value":"`+serial+`"`)},
		{name: "workspace-create", body: anotherStack(recorded("workspace-operator-creates"))},
		programCreate(500),
	}
}

func stackCreate() review {
	return review{name: "stack-create", body: anotherStack(recorded("stack-create"))}
}

func anotherStack(body string) string {
	return edit(body, `"name":"shop"`, `"name":"shop-`+serial+`"`, "acme/shop/prod", "acme/shop/prod-"+serial)
}

// stackWithVariables has that many more entries in envRefs.
func stackWithVariables(count int) review {
	var refs strings.Builder
	for i := range count {
		fmt.Fprintf(&refs, `"SETTING_%d":{"literal":{"value":"value-%d"},"type":"Literal"},`, i, i)
	}
	return review{name: fmt.Sprint("stack-", count), body: edit(stackCreate().body, `"envRefs":{`, `"envRefs":{`+refs.String())}
}

func statefulSetCreate() review {
	return review{name: "statefulset-create", body: recorded("statefulset-helm-release-creates"), patched: true}
}

const recordedResources = `"db":{"options":{"protect":true},"properties":{"length":16},"type":"random:RandomPassword"}`

// programCreate holds its resources twice, as kubectl apply copies them into an annotation.
func programCreate(count int) review {
	quoted := func(text string) string { return strings.ReplaceAll(text, `"`, `\"`) }
	resources := programResources(count)
	return review{name: fmt.Sprint("program-", count), body: edit(recorded("program-create"),
		recordedResources, resources, quoted(recordedResources), quoted(resources))}
}

// programUpdate adds one resource.
func programUpdate(count int) review {
	var create struct {
		Request struct{ Object json.RawMessage }
	}
	body := recorded("program-create")
	if err := json.Unmarshal([]byte(body), &create); err != nil {
		panic(err)
	}
	old := edit(string(create.Request.Object), recordedResources, programResources(count-1))
	return review{name: fmt.Sprint("program-update-", count), body: edit(body, recordedResources, programResources(count),
		`"operation":"CREATE"`, `"operation":"UPDATE"`, "CreateOptions", "UpdateOptions", `"oldObject":null`, `"oldObject":`+old)}
}

// programResources protects one resource in ten, and has a URL in one in five.
func programResources(count int) string {
	const resource = `"config%[1]d":{"options":{"protect":%[2]t},"properties":{"data":{"peer":%[3]q,"release":"` + serial + `"},` +
		`"metadata":{"labels":{"app":"shop"},"namespace":"team-a"}},"type":"kubernetes:core/v1:ConfigMap"}`
	resources := make([]string, count)
	for i := range resources {
		peer := "service-" + strconv.Itoa(i)
		if i%5 == 0 {
			peer = "https://" + peer + ".example.com"
		}
		resources[i] = fmt.Sprintf(resource, i, i%10 == 0, peer)
	}
	return strings.Join(resources, ",")
}

var requestUID = regexp.MustCompile(`"request":\{"uid":"[^"]*"`)

// recorded is a review as the API server sent it, but for its uid. Edits are to its text, which keeps the order of its keys.
func recorded(name string) string {
	var compact bytes.Buffer
	text, err := recordings.ReadFile("testdata/" + name + ".json")
	if err == nil {
		err = json.Compact(&compact, text)
	}
	if err != nil {
		panic(err)
	}
	return edit(compact.String(), requestUID.FindString(compact.String()), `"request":{"uid":"`+uid+serial+`"`)
}

// edit replaces each old text with the new one after it. One that is absent is a mistake in this program.
func edit(text string, oldNew ...string) string {
	for i := 0; i < len(oldNew); i += 2 {
		if oldNew[i] == "" || !strings.Contains(text, oldNew[i]) {
			panic(fmt.Sprintf("the recording lacks %q", oldNew[i]))
		}
	}
	return strings.NewReplacer(oldNew...).Replace(text)
}
