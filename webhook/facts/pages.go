package facts

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/limits"
)

const (
	pageSize = 500
	// bulkyPageSize is for the kinds whose objects often take a megabyte.
	bulkyPageSize = 25
)

type page struct {
	Metadata metav1.ListMeta  `json:"metadata"`
	Items    []jsontext.Value `json:"items"`
}

// Each pages through the objects that a query's namespace, labels and prefix select. It returns the
// resource version to watch from. A live query gets each object whole or fails; another may get outlines.
func (c *Client) Each(ctx context.Context, resource Resource, query inventory.Query, visit func(document.Object) error) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	fetch := func(token string) func() (page, error) {
		return sync.OnceValues(func() (page, error) { return c.page(ctx, resource, query, token) })
	}
	decodeItem, footprint := decodeOrOutline, int64(0)
	if query.Live {
		decodeItem = decode
	}
	for next := fetch(""); ; {
		page, err := next()
		if err != nil {
			return "", err
		}
		if next = fetch(page.Metadata.Continue); page.Metadata.Continue != "" && query.Limit == 0 {
			go next() //nolint:errcheck // The API server works while we do. The next turn gets the result.
		}
		for _, item := range page.Items {
			object, err := decodeItem(item, resource)
			if err != nil {
				return "", err
			} else if !strings.HasPrefix(object.Name(), query.Prefix) {
				continue
			}
			if footprint += document.Footprint(item); query.Live && footprint > limits.ListMemory {
				return "", limits.TooLarge("their list, once decoded,", limits.ListMemory)
			}
			if err := visit(object); err != nil {
				return "", err
			}
		}
		if page.Metadata.Continue == "" {
			return page.Metadata.ResourceVersion, nil
		}
	}
}

func (c *Client) page(ctx context.Context, resource Resource, query inventory.Query, token string) (found page, err error) {
	size := pageSize
	if resource.Kind == "CustomResourceDefinition" || resource.Kind == "ConfigMap" && query.Labels == "" {
		size = bulkyPageSize
	}
	if query.Limit > 0 && query.Prefix == "" {
		size = min(size, query.Limit)
	}
	data, err := read(ctx, c.request(resource, query.Namespace).
		Param("limit", strconv.Itoa(size)).Param("continue", token).Param("labelSelector", query.Labels))
	if err == nil {
		err = json.Unmarshal(data, &found, jsontext.AllowInvalidUTF8(true))
	}
	return found, err
}
