import js from "@eslint/js";
import globals from "globals";

// The page's files are plain scripts that share one scope. Each names what it takes and gives in a comment at its top.
export default [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Insert text as text." })),
      ],
    },
  },
];
