import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";
import { layerRules } from "./layers.js";

export default defineConfig(
  { ignores: ["src/protocol/generated.ts"] },
  js.configs.recommended,
  layerRules,
  { files: ["public/*.js"], languageOptions: { globals: { self: "readonly" } } },
  {
    files: ["**/*.ts", "**/*.tsx"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // Escape sequences are what this code is about.
      "no-control-regex": "off",
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/], JSXAttribute[name.name='dangerouslySetInnerHTML']",
          message: "Text from users and programs must stay text.",
        },
      ],
    },
  },
);
