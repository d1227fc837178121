# Where the examples in this folder go.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
