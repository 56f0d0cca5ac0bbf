; What JavaScript and TypeScript share.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: (_) @name) @method
(variable_declarator name: (identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(program (lexical_declaration "const" (variable_declarator name: (identifier) @name value: (_) @body) @constant))
(export_statement (lexical_declaration "const" (variable_declarator name: (identifier) @name value: (_) @body) @constant))
(program [(lexical_declaration (variable_declarator name: (identifier) @name) @variable) (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(export_statement (_ (variable_declarator name: (identifier) @name) @variable))
((call_expression
  function: [(identifier) @_ (member_expression object: (identifier) @_)]
  arguments: (arguments . [(string) (template_string)] @name . [(arrow_function body: (_) @body) (function_expression body: (_) @body)])) @test
  (#match? @_ "^(describe|it|test)$"))

(call_expression function: [(identifier) @call (member_expression property: (_) @call)])
(new_expression constructor: [(identifier) @call (member_expression property: (_) @call)])
(decorator (identifier) @call)

(import_statement source: (string) @path) @import
(export_statement source: (string) @path) @import
(call_expression function: (import) arguments: (arguments . (string) @path)) @import
(call_expression function: (import) arguments: (arguments . [(identifier) (template_string) (binary_expression) (call_expression) (member_expression)])) @import
((call_expression function: (identifier) @_ arguments: (arguments . (string) @path)) @import (#eq? @_ "require"))
((call_expression function: (identifier) @_ arguments: (arguments . [(identifier) (template_string) (binary_expression) (call_expression) (member_expression)])) @import (#eq? @_ "require"))

(template_string) @verbatim
