import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["src/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      // The scripts share one scope. tsc sees them together, and finds undefined names.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-var": "error",
      "no-eval": "error",
      "prefer-const": "error",
      eqeqeq: "error",
      strict: ["error", "global"],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text: use textContent.",
        })),
      ],
    },
  },
];
