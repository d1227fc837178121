package facts

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/pulwark/pulwark/internal/document"
)

// Unread is the key under which an outline says why the rest of its object is missing.
const Unread = "pulwark.dev/unread"

func decode(data []byte, resource Resource) (document.Object, error) {
	object, err := document.DecodeObject(data)
	if object.Get("kind") == nil { // the items of a built-in list have none
		object = object.WithText(resource.Kind, "kind").WithText(resource.GroupVersion().String(), "apiVersion")
	}
	if resource.String() == "secrets" { // where the chart grants them, it is for their labels
		object = object.With(nil, "data").With(nil, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	}
	return object, err
}

// decodeOrOutline gives only the identity of an object that is past the limits. A status is stored
// without admission, and one odd object must not stop a watch of the whole cluster.
func decodeOrOutline(data []byte, resource Resource) (document.Object, error) {
	object, err := decode(data, resource)
	if err == nil {
		return object, nil
	}
	var outline struct {
		Metadata struct {
			Name            string            `json:"name"`
			Namespace       string            `json:"namespace,omitempty"`
			UID             string            `json:"uid"`
			ResourceVersion string            `json:"resourceVersion"`
			Labels          map[string]string `json:"labels,omitempty"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(data, &outline, jsontext.AllowInvalidUTF8(true)); err != nil {
		return object, err
	}
	reason := err.Error()
	if data, err = json.Marshal(outline); err != nil {
		return object, err
	}
	object, err = decode(data, resource)
	return object.WithText(reason, Unread), err
}
