# Releases. docs/install.md describes these targets.
#   make dist [VERSION=1.2.3] [PLATFORMS=linux/amd64,darwin/arm64]
#   make push IMAGE=registry.example.com/pulwark

.PHONY: dist push

dist:
	$(call with,helm) go run -C test ./dist build -source .. -out ../dist $(if $(VERSION),-version '$(VERSION)') $(if $(PLATFORMS),-platforms '$(PLATFORMS)')

push:
	go run -C test ./dist push -from ../dist -to '$(IMAGE)'
