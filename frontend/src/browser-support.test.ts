/** Holds the source to the oldest browsers that the build targets, by MDN's table of what each one has. */
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { CompatData, Identifier } from "@mdn/browser-compat-data";
import ts from "typescript";
import { expect, test } from "vitest";
import { OLDEST_BROWSERS } from "../vite.config";

const table: CompatData = createRequire(import.meta.url)("@mdn/browser-compat-data");

/** The code does without these where they are missing. */
const OPTIONAL = new Set([
  "CanvasRenderingContext2D.imageSmoothingQuality",
  "VideoFrame",
  "VideoFrame.close",
  "VideoFrame.timestamp",
  "overflow-anchor",
  "scrollbar-gutter",
  "scrollbar-width",
]);

function isMissing(feature: Identifier | undefined): boolean {
  const support = feature?.__compat?.support;
  if (!support) return false;
  return Object.entries(OLDEST_BROWSERS).some(([browser, oldest]) =>
    [support[browser as keyof typeof OLDEST_BROWSERS] ?? []].flat().every((each) => {
      const isPlain = !each.prefix && !each.flags && !each.alternative_name;
      const since = Number.parseFloat(String(each.version_added).replace("≤", ""));
      return !(isPlain && since <= oldest && oldest < Number.parseFloat(each.version_removed ?? "Infinity"));
    }),
  );
}

const builtIn = (name: string) => table.api[name] ?? table.javascript.builtins?.[name];

/** The globals and members of TypeScript's own libraries that a file uses, and some browser lacks. */
function missingInScript(program: ts.Program, file: ts.SourceFile): string[] {
  const checker = program.getTypeChecker();
  const missing: string[] = [];
  const check = (name: ts.Identifier) => {
    const declaration = checker.getSymbolAtLocation(name)?.declarations?.[0];
    if (!declaration || !program.isSourceFileDefaultLibrary(declaration.getSourceFile())) return;
    const { parent, text } = name;
    if (!ts.isPropertyAccessExpression(parent) || parent.name !== name) {
      if (isMissing(builtIn(text))) missing.push(text);
      return;
    }
    // A member is listed under the class that declares it, or if that is a mixin, under the one that has it.
    const holder = checker.getTypeAtLocation(parent.expression).getNonNullableType();
    const owners = [
      ts.isInterfaceDeclaration(declaration.parent)
        ? declaration.parent.name.text
        : parent.expression.getText(),
      holder.getSymbol()?.name ?? "",
    ].map((owner) =>
      owner.replace(/^Readonly|Constructor$/, "").replace(/^\w+Iterator$|^IteratorObject$/, "Iterator"),
    );
    const owner = owners.find((each) =>
      isMissing(builtIn(each)?.[text] ?? builtIn(each)?.[`${text}_static`]),
    );
    if (owner) missing.push(`${owner}.${text}`);
  };
  const visit = (node: ts.Node): void => {
    if (ts.isIdentifier(node)) check(node);
    else if (!ts.isTypeNode(node)) ts.forEachChild(node, visit);
  };
  visit(file);
  return missing;
}

/** The properties that some browser lacks, unless the same rule also gives them with WebKit's prefix. */
function missingInStyles(css: string): string[] {
  return css
    .split("}")
    .flatMap((rule) =>
      [...rule.matchAll(/[{;]\s*([a-z][a-z-]*):/g)]
        .map(([, property = ""]) => property)
        .filter((name) => isMissing(table.css.properties?.[name]) && !rule.includes(`-webkit-${name}:`)),
    );
}

const faults = (path: string, missing: string[]) =>
  missing.filter((name) => !OPTIONAL.has(name)).map((name) => `${path}: ${name}`);

test("scripts use only what the oldest browsers have", { timeout: 300_000 }, () => {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
  const shipped = fileNames.filter((name) => /src\//.test(name) && !/\.test\.|\.d\.ts$|fakes/.test(name));
  const program = ts.createProgram(shipped, { ...options, types: [] });
  const used = shipped.map(
    (name) => [name, missingInScript(program, program.getSourceFile(name) as ts.SourceFile)] as const,
  );
  expect(used.flatMap(([, missing]) => missing)).toContain("VideoFrame.timestamp");
  expect(used.flatMap(([name, missing]) => faults(name, missing))).toEqual([]);
});

test("styles use only what the oldest browsers have", () => {
  expect(missingInStyles("a { color: red; user-select: none }")).toEqual(["user-select"]);
  const sheets = readdirSync("../annotator", { recursive: true, encoding: "utf8" }).filter(
    (name) => name.endsWith(".css") && !name.includes("dist"),
  );
  expect(
    sheets.flatMap((name) => faults(name, missingInStyles(readFileSync(`../annotator/${name}`, "utf8")))),
  ).toEqual([]);
});
