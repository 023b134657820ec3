import js from "@eslint/js";

// The type check finds undefined names, and knows the browser's and Node's own.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } }];
