import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutSections, XmlError, XmlReader } from "../../src/xml.js";
import { file } from "../support/files.js";
import { hasPython, python } from "../support/python.js";

const oneOf = fc.constantFrom;
const run = (part) => fc.array(part, { maxLength: 5 }).map((parts) => parts.join(""));
const space = oneOf("", " ", "\r\n\t");
const character = fc.oneof(
  oneOf("a", "1", " ", ">", "/", "=", "é", "😀", "&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&amp;lt;"),
  fc
    .oneof(fc.integer({ min: 32, max: 0xd7ff }), fc.integer({ min: 0x10000, max: 0x10ffff }))
    .chain((code) => oneOf(`&#${code};`, `&#x${code.toString(16)};`)),
);
const lookAlikes = run(oneOf("<row>", "</c>", "&amp;", "<![CDATA[", "<?", "é", "'", "\r\n"));
const text = run(
  fc.oneof(
    character,
    oneOf("\r\n", "\r", '"', "'", "<![CDATA[<!--]]>"),
    lookAlikes.chain((inner) => oneOf(`<![CDATA[${inner}]]>`, `<!--${inner}-->`, `<?note ${inner}?>`)),
  ),
);
const attributes = fc.uniqueArray(
  fc.tuple(oneOf("r", "t", "ref", "x:r"), space, oneOf('"', "'"), run(character)),
  { selector: ([name]) => name },
);
// "Aa" and "BB" have the same hash.
const name = oneOf("c", "row", "rows", "x:row", "Aa", "BB", "é-1");
const { element: document } = fc.letrec((tie) => ({
  element: fc
    .tuple(name, attributes, space, fc.option(fc.tuple(text, tie("children")), { maxDepth: 3 }))
    .map(([tag, list, gap, inner]) => {
      const written = list.map(([key, pad, quote, value]) => ` ${key}${pad}=${pad}${quote}${value}${quote}`);
      return `<${tag}${written.join("")}${gap}${inner ? `>${inner.join("")}</${tag}${gap}>` : "/>"}`;
    }),
  children: run(fc.tuple(tie("element"), text).map((parts) => parts.join(""))),
}));

function elementsOf(xml) {
  const reader = new XmlReader(Buffer.from(xml));
  const elements = [];
  while (reader.next()) {
    const { prefix, name, depth } = reader;
    const tag = prefix ? `${prefix}:${name}` : name;
    elements.push([tag, depth, reader.attributes(), reader.attribute("r") ?? null, reader.text()]);
  }
  return elements;
}

function contentOf(xml) {
  const reader = new XmlReader(Buffer.from(xml));
  reader.next();
  return reader.content();
}

test.skipIf(!hasPython)("XML reads as it does in Python's expat", async () => {
  const documents = fc.sample(document, { seed: 1, numRuns: 500 });
  const script = `import json, sys
from xml.etree.ElementTree import TreeBuilder
from xml.parsers.expat import ParserCreate
def walk(element, depth):
    yield [element.tag, depth, element.attrib, element.get("r"), element.text or ""]
    for child in element: yield from walk(child, depth + 1)
def read(xml):
    parser, tree = ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = tree.start, tree.end, tree.data
    parser.Parse(xml, True)
    root = tree.close()
    return [list(walk(root, 1)), "".join(root.itertext())]
print(json.dumps([read(xml) for xml in json.load(open(sys.argv[1]))]))`;
  const expected = JSON.parse(await python(script, file("documents.json", JSON.stringify(documents))));
  for (const [index, xml] of documents.entries())
    expect([elementsOf(xml), contentOf(xml)], xml).toEqual(expected[index]);
});

test("XML that is cut short anywhere is refused", () => {
  const property = fc.property(document, fc.nat(), (xml, at) => {
    const bytes = Buffer.from(xml);
    expect(() => elementsOf(bytes.subarray(0, at % bytes.length))).toThrow(XmlError);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("with its sections blanked, XML has a start for each element and no other", () => {
  const property = fc.property(document, (xml) => {
    const blanked = withoutSections(Buffer.from(xml));
    expect(blanked).toHaveLength(Buffer.byteLength(xml));
    expect(blanked.toString().match(/<[^/]/g)).toHaveLength(elementsOf(xml).length);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ["<a></b>", "closing tag mismatch"],
  ["<a></ab>", "closing tag mismatch"],
  ["<x:a></a>", "closing tag mismatch"],
  ["<a/></a>", "missing open tag"],
  ["text", "missing start tag"],
  ["<a>1 < 2</a>", "a tag has no valid name"],
  ["<a t></a>", "an attribute has no value"],
  ["<a t=s></a>", "an attribute has no quotes"],
  ["<a / ></a>", "a tag has a stray slash"],
  ["<a>&#x110000;</a>", "invalid character"],
])("%s is refused", (xml, message) => {
  expect(() => elementsOf(xml)).toThrow(message);
});

test("a declared entity stays as it is written", () => {
  expect(contentOf('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>')).toBe("&e;");
});
