# Pulwark's builtins in plain Rego, for the peers. Facts come from data.inventory, laid out as Gatekeeper does.
package lib.pulwark

_synced := {
	"namespaces": ["v1", "Namespace"],
	"persistentvolumeclaims": ["v1", "PersistentVolumeClaim"],
	"stacks.pulumi.com": ["pulumi.com/v1", "Stack"],
	"statefulsets.apps": ["apps/v1", "StatefulSet"],
	"workspaces.auto.pulumi.com": ["auto.pulumi.com/v1alpha1", "Workspace"],
}

readable(query) := query.resource in object.keys(_synced)

get(query) := data.inventory.cluster.v1.Namespace[query.name] if {
	query.resource == "namespaces"
} else := found if {
	[version, kind] := _synced[query.resource]
	found := data.inventory.namespace[object.get(query, "namespace", "")][version][kind][query.name]
}

list(query) := [found |
	[version, kind] := _synced[query.resource]
	some name, found in data.inventory.namespace[object.get(query, "namespace", "")][version][kind]
	startswith(name, object.get(query, "prefix", ""))
	_selected(found, object.get(query, "labels", ""))
]

_selected(_, "")

_selected(found, selector) if {
	[key, value] := split(selector, "=")
	found.metadata.labels[key] == value
}

# One regular expression costs less than a loop over the needles.
strings(document, needles) := [[path, text] |
	pattern := concat("", [`\Q`, concat(`\E|\Q`, needles), `\E`])
	walk(document, [path, text])
	is_string(text)
	regex.match(pattern, text)
]

# Unlike the builtin, this leaves escapes and dot segments in the path.
url(text) := parts if {
	[[_, scheme, host, port, path, query]] := regex.find_all_string_submatch_n(
		`^(\w[\w+.-]*)://(?:[^/?#]*@)?([^/?#:]*):?(\d*)([^?#]*)\??([^#]*)`,
		text, 1,
	)
	parts := {
		"scheme": lower(scheme),
		"host": lower(host),
		"port": port,
		"path": trim_suffix(path, "/"),
		"query": {key: concat(",", values) | some key, values in urlquery.decode_object(query)},
	}
}

# Pulwark leaves fieldsV1 as text until a rule wants it. The peers have parsed it already.
parsed(value) := json.unmarshal(value) if {
	is_string(value)
} else := value
