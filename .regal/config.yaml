capabilities:
  plus:
    builtins:
      - {name: pulwark.get, type: function, decl: {args: [{type: object}], result: {type: object}}}
      - {name: pulwark.list, type: function, decl: {args: [{type: object}], result: {type: array}}}
      - {name: pulwark.lookup, type: function, decl: {args: [{type: object}], result: {type: array}}}
      - {name: pulwark.readable, type: function, decl: {args: [{type: object}], result: {type: boolean}}}
      - {name: pulwark.authorize, type: function, decl: {args: [{type: object}], result: {type: string}}}
      - {name: pulwark.strings, type: function, decl: {args: [{type: any}, {type: array}], result: {type: array}}}
      - {name: pulwark.group, type: function, decl: {args: [{type: array}, {type: array}], result: {type: object}}}
      - {name: pulwark.url, type: function, decl: {args: [{type: string}], result: {type: object}}}

rules:
  idiomatic:
    # A rule is one file, rules/FAMILY/RULE.rego, and the library is one package in many files.
    directory-package-mismatch: {level: ignore}
    # The engine finds each rule's sets by their names.
    no-defined-entrypoint: {level: ignore}
    # OPA runs a partial rule again for each key that is looked up, which is quadratic on a big preview.
    prefer-set-or-object-rule:
      ignore:
        files: ["**/lib/preview*.rego", "**/rules/preview/**"]
  performance:
    # A test's helpers supply its input.
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
    # A test sets up first, and its assertions stand in the order in which they are read.
    defer-assignment:
      ignore:
        files: ["*_test.rego"]
    non-loop-expression:
      ignore:
        files: ["*_test.rego"]
  style:
    # A chain of cases reads from top to bottom, with the last resort at its end.
    default-over-else: {level: ignore}
    # Helpers share what other rules have worked out about the request, which OPA caches.
    external-reference: {level: ignore}
    # Regal does not read the arguments declared above, and takes the first for a result.
    function-arg-return:
      except-functions:
        [pulwark.get, pulwark.list, pulwark.lookup, pulwark.readable, pulwark.authorize, pulwark.strings, pulwark.group, pulwark.url, walk]
    # A message stays in one piece, so that a search for it finds its rule.
    line-length: {max-line-length: 140}
