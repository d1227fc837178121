// Command bench measures Pulwark. docs/performance.md gives the method.
//
//	bench [flags]        admission, beside Gatekeeper, an OPA server and a handler that does nothing
//	bench doors [flags]  everything else that a person waits for
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/test/cluster"
)

func main() {
	cluster.Main(func(ctx context.Context, options cluster.Options) error {
		switch args := os.Args[1:]; {
		case len(args) > 0 && args[0] == "doors":
			return measureDoors(ctx, options, args[1:])
		case len(args) == 3 && args[0] == floorCommand:
			return serveFloor(args[1], args[2])
		default:
			return compare(ctx, options, args)
		}
	})
}

func parseFlags(flags *flag.FlagSet, args []string) error {
	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		return err
	}
	return fmt.Errorf("unexpected argument %q", flags.Arg(0))
}

// choose returns the items that a comma-separated list names, or all of them for an empty list.
func choose[T any](items []T, nameOf func(T) string, list string) ([]T, error) {
	if list == "" {
		return items, nil
	}
	var names []string
	for _, item := range items {
		names = append(names, nameOf(item))
	}
	wanted := strings.Split(list, ",")
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !slices.Contains(wanted, nameOf(item)) }), nil
}
