package facts

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

const pageSize = 500

type page struct {
	Metadata metav1.ListMeta  `json:"metadata"`
	Items    []jsontext.Value `json:"items"`
}

// Each pages through the objects that a query's namespace, labels and prefix select. It returns the
// resource version to watch from.
func (c *Client) Each(ctx context.Context, resource Resource, query inventory.Query, visit func(document.Object) error) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	fetch := func(token string) func() (page, error) {
		return sync.OnceValues(func() (page, error) { return c.page(ctx, resource, query, token) })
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
			object, err := decode(item, resource)
			if err == nil && strings.HasPrefix(object.Name(), query.Prefix) {
				err = visit(object)
			}
			if err != nil {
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
