package pulwark.lib

# A git address as SCHEME://HOST/PATH, the same for every spelling. It never holds a password.
repo_address(text) := trim_suffix(lower(concat("", [_repo_scheme(parts.scheme), "://", _host(parts), parts.path])), ".git") if {
	address := _as_url(trim_space(text))
	parts := pulwark.url(address)
} else := _unparsed

_unparsed := "an address that does not parse"

# https and ssh reach the same repository. The schemes with no authentication are not trusted as much.
_repo_scheme(scheme) := "https" if {
	scheme in {"ssh", "git+ssh", "git+https"}
} else := scheme

_as_url(text) := text if {
	contains(text, "://")
} else := concat("", ["file://", text]) if {
	startswith(text, "/")
} # scp style, or a bare host and path

else := concat("", ["ssh://", regex.replace(text, `^([^/:]+):`, "$1/")])

# A backend URL, the same for every spelling. It never holds a password.
backend_address(text) := "https://api.pulumi.com" if {
	text in {"https://api.pulumi.com", "https://app.pulumi.com"}
} else := concat("", ["file://", trim_prefix(parts.path, "/")]) if {
	[[_, relative]] := regex.find_all_string_submatch_n(`^(?i:file)://([^/].*)$`, trim_space(text), 1) # a folder, not a host
	absolute := concat("", ["file:///", relative])
	parts := pulwark.url(absolute)
} else := concat("", [parts.scheme, "://", _api_host(_host(parts)), parts.path, _location_query(parts)]) if {
	parts := _backend_parts(trim_space(text))
	not _password_as_port(parts)
} else := _unparsed

# As in postgres://app:1234/abcd@db, where the password holds a slash.
_password_as_port(parts) if {
	parts.port != ""
	contains(parts.path, "@")
}

# In a cached Stack a password is masked, by text that no URL may hold.
_backend_parts(text) := parts if {
	parts := pulwark.url(text)
} else := pulwark.url(bare) if {
	bare := regex.replace(text, `://[^/?#]*@`, "://")
}

_api_host(host) := "api.pulumi.com" if {
	host == "app.pulumi.com"
} else := host

# Only these parameters say where a bucket is; the rest say how to reach it.
_location_query(url) := trim_suffix(
	concat("", ["?", concat("&", [concat("=", [key, lower(url.query[key])]) |
		some key in ["domain", "endpoint", "host", "prefix", "storage_account"]
	])]),
	"?",
)

_host(url) := url.host if {
	url.port in {"", object.get({"https": "443", "http": "80", "ssh": "22", "git": "9418"}, url.scheme, "")}
} else := concat(":", [url.host, url.port])

# An image with its registry spelled out.
image_address(text) := concat("/", ["docker.io/library", text]) if {
	not contains(text, "/")
} else := concat("/", ["docker.io", text]) if {
	not regex.match(`^([^/]*[.:][^/]*|localhost|\*)/`, text)
} else := address if {
	registry := split(text, "/")[0]
	host := regex.replace(lower(registry), `^(index|registry-1)\.docker\.io$`, "docker.io")
	address := regex.replace(concat("", [host, trim_prefix(text, registry)]), `^docker\.io/([^/*]+)$`, "docker.io/library/$1")
}

# One of the globs matches the text. * matches anything.
matches_any(patterns, text) if {
	some pattern in patterns
	glob.match(pattern, null, text)
}

# A glob matches an address. The host is matched apart, so that *.acme.com/* cannot match evil.test/.acme.com/.
address_matches(pattern, address) if {
	address != _unparsed
	[[_, wanted_host, wanted_path]] := _host_and_path(pattern)
	[[_, host, path]] := _host_and_path(address)
	glob.match(wanted_host, null, host)
	_path_matches(wanted_host, replace(wanted_path, "?", `\?`), path)
	count(split(wanted_path, "?")) == count(split(path, "?")) # a wildcard does not cover another endpoint
}

_host_and_path(address) := regex.find_all_string_submatch_n(`^((?:[^/]*://)?[^/?]*)(.*)$`, address, 1)

_path_matches(_, wanted, path) if glob.match(wanted, null, path)

_path_matches(_, "/*", "")

# s3://acme-* takes any folder of those buckets.
_path_matches(host, "", _) if endswith(host, "*")
