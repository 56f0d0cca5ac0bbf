(class_specifier name: [(type_identifier) @name (template_type name: (_) @name)] body: (_)) @class
(namespace_definition name: (_) @name) @module
(alias_declaration name: (_) @name) @type

(call_expression function: [
  (template_function name: (_) @call)
  (qualified_identifier name: [(identifier) @call (template_function name: (_) @call) (qualified_identifier name: (identifier) @call)])])
(new_expression type: (type_identifier) @call)

(raw_string_literal) @verbatim
