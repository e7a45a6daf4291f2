// Usage: node validate.js FILE.glb...  Prints each error, and fails if there is any.
const { readFileSync } = require("node:fs");
const { validateBytes } = require("gltf-validator");

async function validate(path) {
  const report = await validateBytes(new Uint8Array(readFileSync(path)));
  for (const issue of report.issues.messages.filter((message) => message.severity === 0)) {
    console.log(`${path}: ${issue.code} at ${issue.pointer}: ${issue.message}`);
    process.exitCode = 1;
  }
}

process.argv.slice(2).forEach(validate);
