package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const syncInterval = 500 * time.Millisecond

// A pod is what a kubelet would give the Deployment's container: arguments, variables and files.
type pod struct {
	client          client.Client
	namespace, name string
	spec            corev1.PodSpec
	// dir stands for the container's root.
	dir       string
	args, env []string
	projected map[string]map[string][]byte
}

func (c *Cluster) newPod(ctx context.Context, deployment *appsv1.Deployment) (*pod, error) {
	p := &pod{
		client:    c.Admin.Client,
		namespace: deployment.Namespace,
		name:      UniqueName(deployment.Name),
		spec:      deployment.Spec.Template.Spec,
		projected: map[string]map[string][]byte{},
	}
	p.dir = c.file(p.name)
	p.env = []string{"HOSTNAME=" + p.name}
	var rewrites []string
	for _, mount := range p.container().VolumeMounts {
		rewrites = append(rewrites, mount.MountPath, filepath.Join(p.dir, mount.MountPath))
	}
	for _, variable := range p.container().Env {
		value, err := p.valueOf(variable)
		if err != nil {
			return nil, err
		}
		p.env = append(p.env, variable.Name+"="+value)
		rewrites = append(rewrites, "$("+variable.Name+")", value)
	}
	rewrite := strings.NewReplacer(rewrites...)
	for _, arg := range p.container().Args {
		p.args = append(p.args, rewrite.Replace(arg))
	}
	return p, errors.Join(os.Mkdir(p.dir, 0o700), p.syncVolumes(ctx))
}

func (p *pod) container() *corev1.Container { return &p.spec.Containers[0] }

func (p *pod) valueOf(variable corev1.EnvVar) (string, error) {
	switch from := variable.ValueFrom; {
	case from == nil:
		return variable.Value, nil
	case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.name":
		return p.name, nil
	case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
		return p.namespace, nil
	case from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.memory":
		return strconv.FormatInt(p.container().Resources.Limits.Memory().Value(), 10), nil
	default:
		return "", fmt.Errorf("the local kubelet cannot supply the variable %s", variable.Name)
	}
}

func (p *pod) syncVolumes(ctx context.Context) error {
	for _, mount := range p.container().VolumeMounts {
		files, err := p.filesOf(ctx, mount.Name)
		if err != nil {
			return fmt.Errorf("volume %s: %w", mount.Name, err)
		}
		if old, mounted := p.projected[mount.Name]; mounted && maps.EqualFunc(old, files, bytes.Equal) {
			continue
		}
		if err := project(filepath.Join(p.dir, mount.MountPath), files); err != nil {
			return err
		}
		p.projected[mount.Name] = files
	}
	return nil
}

func (p *pod) filesOf(ctx context.Context, name string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, volume := range p.spec.Volumes {
		switch {
		case volume.Name != name:
		case volume.EmptyDir != nil:
			return files, nil
		case volume.ConfigMap != nil && volume.ConfigMap.Items == nil:
			var source corev1.ConfigMap
			err := p.client.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: volume.ConfigMap.Name}, &source)
			maps.Copy(files, source.BinaryData)
			for key, text := range source.Data {
				files[key] = []byte(text)
			}
			return files, err
		}
	}
	return nil, errors.New("the local kubelet mounts only an emptyDir or a whole ConfigMap")
}

// project lays files out as a kubelet does: each is a link into ..data, itself a link that moves in one step.
func project(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	version, err := os.MkdirTemp(dir, "..")
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(version, name), content, 0o600); err != nil {
			return err
		}
	}
	next := filepath.Join(dir, "..data_tmp")
	if err := errors.Join(os.Symlink(filepath.Base(version), next), os.Rename(next, filepath.Join(dir, "..data"))); err != nil {
		return err
	}
	for name := range files {
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if _, current := files[entry.Name()]; !current && entry.Name() != "..data" && entry.Name() != filepath.Base(version) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
