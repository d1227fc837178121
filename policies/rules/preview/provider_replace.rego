# METADATA
# title: A provider change replaces nothing
# description: |
#   Finds a change of provider, or of its region, account or cluster, that makes Pulumi replace
#   the resources which it manages. One finding names them all, and `--allow` on the provider
#   lets it pass; the other rules still judge each resource. It passes under `--disposable`.
# custom:
#   match: [{preview: true}]
package pulwark.rules.preview.provider_replace

import data.pulwark.lib.preview

deny contains finding if {
	not input.settings.disposable
	some [_, provider], steps in preview.grouped([[[step.old.provider, step.provider], step] |
		some step in preview.without(preview.by_op.replace, input.excepted)
		preview.replaced_by_provider(step)
		not step.old.external
	])
	cause := preview.cause(steps[0])
	finding := {
		"subject": provider,
		"msg": sprintf(
			"%s, so %s would be replaced (%s)",
			[cause.why, preview.counted(count(steps), "resource"), preview.titles(steps)],
		),
		"fix": sprintf("%s. To DESTROY and create them anew, check again with %s", [cause.keep, preview.allow(provider)]),
	}
}
