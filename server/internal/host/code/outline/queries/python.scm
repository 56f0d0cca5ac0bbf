(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(type_alias_statement . (type (identifier) @name)) @type
(assignment left: (identifier) @name right: (_) @body) @variable
(assignment left: (identifier) @name !right) @variable

(call function: [(identifier) @call (attribute attribute: (identifier) @call)])
(decorator [(identifier) @call (attribute attribute: (identifier) @call)])

(import_statement name: [(dotted_name) @path (aliased_import name: (dotted_name) @path)]) @import
(import_from_statement module_name: (_) @path) @import
(import_from_statement module_name: (_) @path name: [(dotted_name) @member (aliased_import name: (dotted_name) @member)]) @import
((call function: [(identifier) @_ (attribute attribute: (identifier) @_)]) @import (#eq? @_ "import_module"))
((call function: (identifier) @_) @import (#eq? @_ "__import__"))
((assignment left: (identifier) @_ right: [(string (string_content) @path) (_ (string (string_content) @path))]) @import (#eq? @_ "pytest_plugins"))

(string) @verbatim
(expression_statement (string) @docstring)
