(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @struct
(field_declaration name: (_) @name) @field
(enum_item name: (_) @name) @enum
(enum_variant name: (_) @name) @constant
(trait_item name: (_) @name) @interface
(type_item name: (_) @name) @type
(const_item name: (_) @name value: (_) @body) @constant
(static_item name: (_) @name value: (_) @body) @variable
(mod_item name: (_) @name) @module
(macro_definition name: (_) @name) @macro
(impl_item type: [
  (type_identifier) @name
  (primitive_type) @name
  (generic_type type: (type_identifier) @name)
  (scoped_type_identifier name: (_) @name)
  (reference_type type: (type_identifier) @name)]) @impl

(call_expression function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
(generic_function function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
(struct_expression name: (type_identifier) @call)
(macro_invocation macro: (identifier) @call)
; The arguments of a macro such as assert_eq! are only tokens.
(token_tree (identifier) @call . (token_tree . "("))

(use_declaration argument: (_) @path) @import
(mod_item name: (_) @path !body) @import

[(string_literal) (raw_string_literal)] @verbatim
