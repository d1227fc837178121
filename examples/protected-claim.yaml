# Deleting this, or lifting its label, needs an Exception. The label works on any kind.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders
  namespace: shop
  labels:
    pulwark.dev/protect: "true"
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
