// Run from the top of the repository, so that it covers the site's script too.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error" } },
  { files: ["bins/**"], languageOptions: { globals: globals.node } },
];
