package v1alpha1

//go:generate controller-gen object crd paths=. output:crd:dir=../../../charts/pulwark/files/crds
