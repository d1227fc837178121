package pulwark.lib

# Every credential that the subject holds in plain text, as {path, value, what}.
credentials contains {"path": ["spec", "secrets", key], "value": value, "what": "a secret config value"} if {
	operator_kind == "Stack"
	some key, value in input.review.object.spec.secrets
	not value in {"", null}
}

# A member that the type does not select is stored all the same.
credentials contains {"path": route.path, "value": value, "what": "a Literal secret"} if {
	some i
	value := refs[i].ref.literal.value
	route := refs[i]
	route.path[1] != "envRefs"
	filled(value)
}

credentials contains {"path": [workspace.path, "stacks", i, "config", j], "value": value, "what": "a secret config value"} if {
	some i, stack in workspace.spec.stacks
	some j, item in stack.config
	item.secret == true
	value := item.value
	not value in {"", null}
}

credentials contains {"path": variable.path, "value": variable.value, "what": concat(" ", ["the value of", variable.name])} if {
	some i
	is_string(variables[i].value)
	variable := variables[i]
	variable.value != ""
	is_string(variable.name)
	credential_name(variable.name)
	not _harmless(variable.value)
}

credentials contains {"path": [body, path], "value": value, "what": what} if {
	some body in ["spec", "program"]
	some [path, text] in pulwark.strings(input.review.object[body], _hints)
	some [what, pattern] in _patterns
	some [_, value] in regex.find_all_string_submatch_n(pattern, text, -1)
	not _placeholder(value)
}

# The name of a variable that holds a credential, not one that says where to find it.
credential_name(name) if {
	regex.match(_credential_name, upper(replace(name, "-", "_")))
	not regex.match(`(?i)(PULL|TLS|CERT|EXISTING|K8S|KUBE|KUBERNETES|PASSWORD|CREDS|CREDENTIALS?)_?SECRET$|PUBLIC_?KEY$`, name)
}

_credential_name := concat("", [
	`^TF_TOKEN_|(VAULT|ROLE)_SECRET_ID$|(PASSWORD(_DB)?|PASSWD|PASSPHRASE|SECRET|TOKEN|CREDENTIALS?|_PASS|_PWD|_PAT|^PASS|`,
	`(API|APP|ACCESS|ACCOUNT|AUTH|CLIENT|ENCRYPTION|LICENSE|MASTER|PRIVATE|SECRET|SIGNING|SSH|STORAGE)_?KEY)`,
	`(_(\d+|B64|BASE64|BASE|DATA|JSON|VALUE|DEV|TEST|CI|STAGING|PROD|PRODUCTION|ADMIN|ROOT|RO|RW|READONLY|OLD|NEW|PRIMARY|SECONDARY))?$`,
])

may_be_secret(value) if {
	filled(value)
	not _harmless(value)
}

_harmless(value) if _placeholder(value)

_harmless(value) if lower(value) in {"true", "false", "yes", "no", "on", "off", "0", "1", "none", "auto", "enabled", "disabled"}

# A region, or the address of a secret or a key in a store.
_harmless(value) if {
	regex.match(`^([a-z]{2}(-[a-z]+)+-\d|arn:aws\S+|projects/\S+/(secrets|keyRings)/\S+|(op|vault|awskms|gcpkms)://\S+)$`, value)
}

# A Secret's name that says so, or a public key.
_harmless(value) if regex.match(`^[a-z][a-z0-9-]*-(credentials|creds|auth|tls)$|^(ssh|ecdsa)-[\w-]+ AAAA`, value)

# A path, or a secret's name in a store. One base64 key in 64 starts with a slash, too.
_harmless(value) if {
	regex.match(`^((~|\.{1,2}|\$[A-Z_]+)?/[\w.@/-]*|[\w./-]+\.(json|pem|key|p12|txt|ya?ml)|[a-z_.-]+(/[a-z_.-][a-z0-9_.-]*)+)$`, value)
	not _random_looking(value)
}

_random_looking(value) if {
	regex.match(`^/[A-Za-z0-9/]{19,}$`, value)
	regex.match(`[a-z0-9][A-Z]`, value)
}

# Text that is meant for a name, unless a credential was put in its place.
shown(text) := "[secret]" if {
	is_string(text)
	some [_, pattern] in _patterns
	regex.match(pattern, text)
} else := text

# What stands where a secret will be put.
_placeholder(value) if regex.match(`^(\$\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\{\{.*|\{\w*\}|<[^<>]*>|%[sv]|\*+|\[secret\]|x-oauth-basic)$`, value)

# Text that holds none of these cannot match a pattern below.
_hints := [
	"@", "word=", "WORD=", "wd=", "WD=", "oken=", "OKEN=", "sig=",
	"PRIVATE KEY", "pul-", "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "AKIA", "ASIA",
	"xox", "AIza", "k_live_", "dop_v1_", "npm_", "hvs.", "sk-proj-", "sk-ant-", "AGE-SECRET-KEY-", "AccountKey=",
]

_patterns := [
	["a password in a URL", `://[^/?#@\s:"]*:([^/?#\s"]+)@`],
	["a password in a URL", `://\S*[?&;](?i:password|access_token|private_token|sig)=([^&;#\s]+)`],
	["a password in a URL", `://([^/?#@\s:"]+):x-oauth-basic@`],
	["a password in a URL", concat("", [
		`\b(?:postgres|postgresql|mysql|mongodb|mongodb\+srv|rediss?|amqps?)://[^/?#@\s:"]*:`,
		`(\d*[^\d/?#\s"@,][^/?#\s"@,]*[/?#][^\s"@,]*)@`, # one that is not escaped
	])],
	["a password in a connection string", `(?i)\b(?:host|server|data source|user|user id|uid)=.*?[; ](?:password|pwd)=["']?([^;\s"']+)`],
	["a password in a connection string", `^[\w.-]+:(\S+)@(?:tcp|unix)\(`],
	["a private key", `(AGE-SECRET-KEY-1[0-9A-Z]{58})`],
	["a private key", `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*((?s:[^$<{\s].*?))\s*(?:-----END|$)`],
	["an access token", concat("", [
		`\b(pul-[0-9a-f]{40}|gh[posur]_[A-Za-z0-9]{36,}|github_pat_\w{22,}|glpat-[\w-]{20,}|A[KS]IA[0-9A-Z]{16}\b|`,
		`xox[abeprs]-[\w-]{10,}|AIza[\w-]{35}|[sr]k_live_\w{16,}|dop_v1_[0-9a-f]{64}|npm_[A-Za-z0-9]{36}|hvs\.[\w-]{24,}|`,
		`sk-(?:proj|ant)-[\w-]{32,})`,
	])],
	["a storage account key", `AccountKey=([A-Za-z0-9+/]{40,}=*)`],
]

# Every secret value in the subject. The engine masks them in what users' rules print.
secret_values contains value if {
	operator_kind
	some credential in credentials
	walk(credential.value, [_, value])
	filled(value)
}

secret_values contains value if {
	input.review.kind.kind == "Secret"
	some field in ["data", "stringData"]
	some value in input.review.object[field]
}

secret_values contains base64.decode(value) if {
	input.review.kind.kind == "Secret"
	some value in input.review.object.data
	base64.is_valid(value)
}

secret_values contains value if {
	not operator_kind
	some [_, text] in pulwark.strings(input.review.object, _hints)
	some [_, pattern] in _patterns
	some [_, value] in regex.find_all_string_submatch_n(pattern, text, -1)
	not _placeholder(value)
}

secret_values contains text if {
	some [path, text] in pulwark.strings(input.review.object, ["users"])
	array.slice(path, count(path) - 1, count(path)) == ["kubeconfig"]
}

secret_values contains variable.value if {
	not operator_kind
	some [path, _] in pulwark.strings(input.review.object.spec, [""])
	array.slice(path, count(path) - 3, count(path) - 2) == ["env"]
	variable := object.get(input.review.object.spec, array.slice(path, 0, count(path) - 1), {})
	filled(variable.name)
	credential_name(variable.name)
	may_be_secret(variable.value)
}
