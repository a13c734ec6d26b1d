import sax from "sax";

/** Parses JUnit XML strictly, into its totals and each case as `[suite, name, verdict, message]`. */
export function readJUnit(xml: string) {
  const parser = sax.parser(true);
  const cases = [];
  let totals = {};
  parser.onerror = (error) => {
    throw error;
  };
  parser.onopentag = ({ name, attributes }) => {
    if (name === "testsuites") totals = attributes;
    if (name === "testcase") cases.push([attributes.classname, attributes.name]);
    if (["failure", "error", "skipped"].includes(name)) cases.at(-1).push(name, attributes.message);
  };
  parser.write(xml).close();
  return { totals, cases };
}
