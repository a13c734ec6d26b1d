import { XmlReader } from "../../src/xml.js";

/** Parses JUnit XML into its totals and each case as `[suite, name, verdict, message]`. */
export function readJUnit(xml: string) {
  const cases = [];
  let totals = {};
  const reader = new XmlReader(Buffer.from(xml));
  while (reader.next()) {
    const [name, attributes] = [reader.name, reader.attributes()];
    if (name === "testsuites") totals = attributes;
    if (name === "testcase") cases.push([attributes.classname, attributes.name]);
    if (["failure", "error", "skipped"].includes(name)) cases.at(-1).push(name, attributes.message);
  }
  return { totals, cases };
}
