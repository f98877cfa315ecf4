import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig(
  globalIgnores(["build/"]),
  js.configs.recommended,
  {
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-eval": "error" },
  },
  {
    files: ["report/page/**"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      // The page's scripts share one scope. tsc sees all of them, and checks their names.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from a profile must stay text.",
        })),
      ],
    },
  },
  {
    // Browser tests run in node and send functions to the page.
    files: ["tests/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
);
