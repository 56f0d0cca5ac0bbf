(public_field_definition name: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(public_field_definition name: (_) @name) @field
(function_signature name: (_) @name) @function
(method_signature name: (_) @name) @method
(abstract_method_signature name: (_) @name) @method
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(interface_declaration body: (_ (property_signature name: (_) @name) @field))
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(enum_body [(property_identifier) @name @constant (enum_assignment name: (_) @name) @constant])
(internal_module name: (_) @name) @module

(import_statement (import_require_clause source: (string) @path)) @import
