import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig([
  globalIgnores([".venv/", "build/", "dist/"]),
  js.configs.recommended,
  // plotly.js is a classic script, which the page loads beside the modules.
  { languageOptions: { globals: { ...globals.browser, Plotly: "readonly" } } },
  { files: ["engine/board/importer.js"], languageOptions: { sourceType: "script" } },
]);
