package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
)

func needsLinuxAMD64(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("runs the release for linux/amd64")
	}
}

func unpack(t *testing.T, image v1.Image) string {
	t.Helper()
	root := t.TempDir()
	files := mutate.Extract(image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		cluster.Must(t, err)
		content, err := io.ReadAll(archive)
		cluster.Must(t, err)
		cluster.Must(t, os.WriteFile(filepath.Join(root, header.Name), content, header.FileInfo().Mode()))
	}
}

// chmodFolders sets the mode of root and of every folder in it.
func chmodFolders(t *testing.T, root string, mode fs.FileMode) {
	t.Helper()
	cluster.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, mode)
	}))
}

// The container is the image's files and what a kubelet mounts, as the root of a process in a user namespace.
func TestThePackagedChartsImageServesAsItsUserOnAReadOnlyRoot(t *testing.T) {
	needsLinuxAMD64(t)
	if err := execute(t, "", "unshare", "--map-user=1", "true").Err(); err != nil {
		t.Skip("needs user namespaces: ", err)
	}
	c := cluster.New(t, cluster.Options{})
	system := c.Admin.In(cluster.ReleaseNamespace)
	c.Admin.Helm("install", cluster.ReleaseName, released(t, chartName), "--namespace", cluster.ReleaseNamespace, "--create-namespace",
		fmt.Sprint("--set=webhook.port=", cluster.FreePort())).OK(t)
	system.Patch("service/"+cluster.ReleaseName, "spec: {type: ExternalName, externalName: localhost}").OK(t)
	var deployment appsv1.Deployment
	cluster.Must(t, c.Admin.Client.Get(t.Context(), client.ObjectKey{Namespace: cluster.ReleaseNamespace, Name: cluster.ReleaseName}, &deployment))
	container := deployment.Spec.Template.Spec.Containers[0]

	// The archive has to hold the very name that the chart asks for.
	tag, err := name.NewTag(container.Image)
	cluster.Must(t, err)
	image, err := tarball.ImageFromPath(released(t, binaryName+imageSuffix), &tag)
	cluster.Must(t, err)
	config, err := image.ConfigFile()
	cluster.Must(t, err)
	user, group, _ := strings.Cut(config.Config.User, ":")
	if user != "65532" {
		t.Fatalf("the image's user is %q", user)
	}

	root := unpack(t, image)
	account, err := c.ServiceAccount(t.Context(), cluster.ReleaseNamespace, cluster.ReleaseName, "")
	cluster.Must(t, err)
	const secrets = "/var/run/secrets/kubernetes.io/serviceaccount/"
	for path, content := range map[string]string{
		secrets + "token":     account.Config.BearerToken,
		secrets + "ca.crt":    string(account.Config.CAData),
		secrets + "namespace": cluster.ReleaseNamespace,
		container.VolumeMounts[0].MountPath + "/chart-values.yaml": cluster.Field(system.Get(t, "configmap/"+cluster.ReleaseName), "data", "chart-values.yaml"),
	} {
		cluster.Must(t, os.MkdirAll(filepath.Dir(root+path), 0o700))
		cluster.Must(t, os.WriteFile(root+path, []byte(content), 0o444))
	}
	chmodFolders(t, root, 0o555)
	t.Cleanup(func() { chmodFolders(t, root, 0o700) })

	server, err := url.Parse(account.Config.Host)
	cluster.Must(t, err)
	command := exec.Command("unshare", slices.Concat(
		[]string{"--map-user=" + user, "--map-group=" + group, "--root=" + root}, config.Config.Entrypoint, container.Args,
		[]string{"--host=127.0.0.1", "--metrics-address=127.0.0.1:0", "--health-address=127.0.0.1:0"},
	)...)
	command.Env = []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	process, err := c.Spawn(command)
	cluster.Must(t, err)

	c.Admin.Kubectl("create", "namespace", "shop").OK(t)
	cluster.Must(t, process.Await(t.Context(), func() error {
		return c.Admin.Kubectl("apply", "-f", "examples/leaky-stack.yaml").RefusedBy("plaintext-secret")
	}))
	c.Admin.Kubectl("apply", "-f", "examples/stack.yaml").OK(t)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.PID()))
	if err != nil || !strings.Contains(string(status), "CapEff:\t0000000000000000") {
		t.Errorf("the process has capabilities, and so could have written to its root: %v\n%s", err, status)
	}
}
