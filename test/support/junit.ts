import { xmlParser, xmlText } from "../../src/xml.js";

/** Parses JUnit XML into its totals and each case as `[suite, name, verdict, message]`. */
export function readJUnit(xml: string) {
  const cases = [];
  let totals = {};
  const parser = xmlParser({
    open(name, written) {
      const attributes = Object.fromEntries(
        Object.entries(written()).map(([key, text]) => [key, xmlText(text)]),
      );
      if (name === "testsuites") totals = attributes;
      if (name === "testcase") cases.push([attributes.classname, attributes.name]);
      if (["failure", "error", "skipped"].includes(name)) cases.at(-1).push(name, attributes.message);
    },
  });
  parser.write(xml);
  parser.end();
  return { totals, cases };
}
