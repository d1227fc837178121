# METADATA
# title: A Stack deletes only what is its own
# description: |
#   Refuses a delete by one Stack's run of an object that another Stack created, while that Stack
#   exists. `mark-managed` records the creator.
# custom:
#   match: [{resources: ["*"], operations: [DELETE], by: run}]
#   reads: [stacks.pulumi.com, workspaces.auto.pulumi.com]
package pulwark.rules.scope.foreign_object

import data.pulwark.lib

deny contains {
	"msg": sprintf("Stack %s may not delete %s, which %s created", [lib.run.id, lib.describe(lib.subject), _describe(creator)]),
	"fix": sprintf(
		"To keep it, drop it from this stack's state with `pulumi state delete`. To DELETE it: %s",
		[lib.allow_command([lib.subject])],
	),
} if {
	lib.subject.metadata.annotations["pulwark.dev/stack"] != lib.run.id
	creator := lib.creator(lib.subject)
}

# A tenant learns of the clash, and nothing more about another namespace.
_describe(creator) := lib.describe(creator) if {
	creator.metadata.namespace == lib.run.namespace
} else := "a Stack in another namespace"
