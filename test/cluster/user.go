package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A User is one identity, with a kubeconfig for programs and clients for Go.
type User struct {
	Kubeconfig string
	Config     *rest.Config
	Client     client.Client
	Clientset  kubernetes.Interface
	// Namespace is where kubectl and manifests go when they name none. See [User.In].
	Namespace string

	cluster *Cluster
}

// In returns the same user at work in a namespace. The kubeconfig does not change,
// so a command given to [User.Shell] has to name its own.
func (u *User) In(namespace string) *User {
	moved := *u
	moved.Namespace = namespace
	return &moved
}

// Impersonate returns a user who has no rights but those bound to this name and these groups.
func (c *Cluster) Impersonate(name string, groups ...string) (*User, error) {
	return c.login(&api.AuthInfo{Token: c.Admin.Config.BearerToken, Impersonate: name, ImpersonateGroups: groups})
}

// As is [Cluster.Impersonate] for a test.
func (c *Cluster) As(t testing.TB, name string, groups ...string) *User {
	t.Helper()
	user, err := c.Impersonate(name, groups...)
	Must(t, err)
	return user
}

// Tenant returns a user who holds the edit role in one namespace, and nothing else.
func (c *Cluster) Tenant(t testing.TB, namespace string) *User {
	t.Helper()
	name := "tenant-of-" + namespace
	c.Admin.In(namespace).Kubectl("create", "rolebinding", name, "--clusterrole=edit", "--user="+name).OK(t)
	tenant := c.As(t, name).In(namespace)
	tenant.AwaitRight(t, "create", "configmaps")
	return tenant
}

// AwaitRight waits until the authorizer has seen the binding that gives the user a right on a core resource.
func (u *User) AwaitRight(t testing.TB, verb, resource string) {
	t.Helper()
	Eventually(t, func() error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: u.Namespace, Verb: verb, Resource: resource},
		}}
		if err := u.Client.Create(t.Context(), review); err != nil || review.Status.Allowed {
			return err
		}
		return errors.New("the user may not " + verb + " " + resource)
	})
}

// ServiceAccount returns a user who holds a token of the account, bound to the pod if one is named.
func (c *Cluster) ServiceAccount(ctx context.Context, namespace, name, pod string) (*User, error) {
	const month = 30 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(month))}}
	if pod != "" {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod}
	}
	request, err := c.Admin.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return c.login(&api.AuthInfo{Token: request.Status.Token})
}

func (c *Cluster) login(credentials *api.AuthInfo) (*User, error) {
	const name = "pulwark"
	kubeconfig := api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: "https://" + address(c.apiPort), CertificateAuthority: c.file("apiserver.crt")}},
		AuthInfos:      map[string]*api.AuthInfo{name: credentials},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
	u := &User{Kubeconfig: c.file("kubeconfig-" + rand.Text()), cluster: c}
	err := api.FlattenConfig(&kubeconfig)
	if err != nil {
		return nil, err
	}
	if u.Config, err = clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig(); err != nil {
		return nil, err
	}
	u.Config.QPS = -1
	u.Config.UserAgent = tester
	u.Config.WarningHandlerWithContext = warningCollector{}
	if u.Clientset, err = kubernetes.NewForConfig(u.Config); err != nil {
		return nil, err
	}
	if u.Client, err = client.New(u.Config, client.Options{}); err != nil {
		return nil, err
	}
	return u, clientcmd.WriteToFile(kubeconfig, u.Kubeconfig)
}
