package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Options shape a control plane. The zero value gives the usual one.
type Options struct {
	// NoOperator leaves out the operator's CRDs, for a later [Cluster.InstallOperator].
	NoOperator bool
	// APIServerArgs are added to the API server's own.
	APIServerArgs []string
	// Progress is told of each step as it begins.
	Progress func(step string)
}

// A Cluster is a running control plane.
type Cluster struct {
	*Group

	// Admin is a member of system:masters.
	Admin *User
	// Operator is the operator's service account.
	Operator *User

	options     Options
	life        context.Context
	end         context.CancelFunc
	tools       string
	etcdURL     string
	apiPort     int
	apiServer   *Process
	controllers *Process
}

// New starts a control plane that lasts as long as the test.
func New(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(context.WithoutCancel(t.Context()), options)
	Must(t, err)
	t.Cleanup(c.Stop)
	return c
}

// Start starts a control plane. The context bounds its start and every command that runs against it.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	log.SetLogger(logr.Discard())
	tools, err := Tools(ctx, "control-plane", "helm")
	if err != nil {
		return nil, err
	}
	group, err := NewGroup()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Group: group, options: options, tools: tools, apiPort: FreePort()}
	c.life, c.end = context.WithCancel(ctx)
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// Stop ends every process of the cluster and removes its files.
func (c *Cluster) Stop() {
	c.end()
	c.Group.Stop()
}

func (c *Cluster) start(ctx context.Context) error {
	c.progress("Starting etcd and the API server")
	adminToken, managerToken := rand.Text(), rand.Text()
	if err := c.writeFiles(adminToken, managerToken); err != nil {
		return err
	}
	if err := c.startEtcd(); err != nil {
		return err
	}
	if err := c.spawnAPIServer(); err != nil {
		return err
	}
	// The client needs the certificate that the API server makes for itself.
	err := c.apiServer.Await(ctx, func() (err error) {
		if c.Admin, err = c.login(&api.AuthInfo{Token: adminToken}); err != nil {
			return err
		}
		return c.ready(ctx)
	})
	if err != nil {
		return err
	}
	if c.Operator, err = c.Impersonate(operatorAccount); err != nil {
		return err
	}
	// CRDs go first: the garbage collector looks for new kinds only twice a minute.
	if !c.options.NoOperator {
		if err := c.InstallOperator(ctx); err != nil {
			return err
		}
	}
	return c.startControllers(ctx, managerToken)
}

func (c *Cluster) writeFiles(adminToken, managerToken string) error {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	tokens := fmt.Sprintf("%s,admin,1,system:masters\n%s,system:kube-controller-manager,2\n", adminToken, managerToken)
	return errors.Join(
		os.WriteFile(c.file("accounts.key"), key, 0o600),
		os.WriteFile(c.file("tokens.csv"), []byte(tokens), 0o600),
		os.Mkdir(c.file("bin"), 0o700),
		os.Symlink(Binary(), c.file("bin/pulwark")),
	)
}

func (c *Cluster) startEtcd() error {
	c.etcdURL = "http://" + address(FreePort())
	peerURL := "http://" + address(FreePort())
	_, err := c.Spawn(exec.Command(c.Tool("etcd"),
		"--data-dir="+c.file("etcd"),
		"--listen-client-urls="+c.etcdURL,
		"--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
	))
	return err
}

func (c *Cluster) spawnAPIServer() (err error) {
	args := []string{
		"--etcd-servers=" + c.etcdURL,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none",
		"--secure-port=" + strconv.Itoa(c.apiPort),
		"--cert-dir=" + c.Dir,
		"--token-auth-file=" + c.file("tokens.csv"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.file("accounts.key"),
		"--service-account-signing-key-file=" + c.file("accounts.key"),
		"--service-cluster-ip-range=10.0.0.0/16",
		"--allow-privileged",
	}
	c.apiServer, err = c.Spawn(exec.Command(c.Tool("kube-apiserver"), append(args, c.options.APIServerArgs...)...))
	return err
}

func (c *Cluster) ready(ctx context.Context) error {
	return c.Admin.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// StopAPIServer kills the API server, which breaks every watch. etcd keeps its data.
func (c *Cluster) StopAPIServer() { c.apiServer.Kill() }

// RestartAPIServer kills the API server if it runs, starts it at the same address, and waits until it is ready.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	if err := c.spawnAPIServer(); err != nil {
		return err
	}
	return c.apiServer.Await(ctx, func() error { return c.ready(ctx) })
}

// Tool is the path of a program in the tools cache.
func (c *Cluster) Tool(name string) string { return filepath.Join(c.tools, name) }

func (c *Cluster) file(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) progress(step string) {
	if c.options.Progress != nil {
		c.options.Progress(step)
	}
}
