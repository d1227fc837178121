package exceptions

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// New returns an Exception, named after its first subject, that lasts for a duration.
func New(subjects []v1alpha1.Subject, rules []string, reason string, duration time.Duration) *v1alpha1.Exception {
	first := subjects[0]
	stem := notInNames.ReplaceAllString(strings.ToLower(first.Name+first.URN[strings.LastIndex(first.URN, ":")+1:]), "-")
	name := "allow-" + strings.Trim(stem[:min(len(stem), 40)], "-")
	return &v1alpha1.Exception{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: "Exception",
		Name: strings.TrimSuffix(name, "-") + "-" + rand.String(5),
		Spec: v1alpha1.ExceptionSpec{Subjects: subjects, Rules: rules, Reason: reason, ExpiresAt: metav1.NewTime(time.Now().Add(duration))},
	}
}

// Grant creates an Exception, and returns once the webhook has it in force.
func Grant(ctx context.Context, cluster client.Client, exception *v1alpha1.Exception) error {
	if err := cluster.Create(ctx, exception); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		err := cluster.Get(ctx, client.ObjectKeyFromObject(exception), exception)
		return exception.Status.ObservedGeneration == exception.Generation, err
	})
	if err != nil {
		return fmt.Errorf("created Exception %s, but the webhook has not confirmed it: %w", exception.Name, err)
	}
	return nil
}
