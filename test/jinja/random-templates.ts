/**
 * Templates from a grammar in which `<name>` stands for one of that name's forms. Past a depth,
 * only `leaves` are chosen. The generator is our own, so that a seed means the same for ever.
 */
const GRAMMAR: Record<string, { leaves: string[]; branches?: string[] }> = {
  small: { leaves: ["0", "1", "2", "3", "5", "-1", "-2"] },
  int: {
    leaves: ["0", "1", "7", "-7", "12", "1_000", "0x1f", "9007199254740993", "n", "true"],
    branches: [
      ...["+", "-", "*", "//", "%"].map((operator) => `<int> ${operator} <int>`),
      ...[
        "(<int>)",
        "-<int>",
        "(<int>) ** 3",
        "(<int>)|abs",
        "(<any>)|int",
        "(<str>)|int(-1)",
        "'ff'|int(base=16)",
      ],
      ...[
        "(<list>)|length",
        "(<str>)|length",
        "(<ints>)|sum",
        "(<ints>)|max",
        "(<str>)|wordcount",
        "(<int>)|round(-1)",
      ],
      ...["find", "rfind", "count", "index"].map((name) => `(<str>).${name}(<part>)`),
      ...["(<str>).find(<part>, <small>)", "(<ints>).count(<small>)", "(<ints>).index(<small>)"],
    ],
  },
  float: {
    leaves: ["0.0", "0.1", "2.5", "-0.5", "1.005", "1e3", "1e16", "1.5e-7", "1234567.891", "x"],
    branches: [
      ...["+", "-", "*", "/", "//", "%"].map((operator) => `<number> ${operator} <float>`),
      ...[
        "<small> / <small>",
        "2 ** <small>",
        "(<any>)|float",
        "(<float>)|round",
        "(<float>)|round(<small>)",
      ],
      ...["(<float>)|round(1, 'floor')", "(<float>)|round(method='ceil')", "(<float>)|abs", "-<float>"],
    ],
  },
  number: { leaves: ["<int>", "<float>"] },
  part: { leaves: ["'a'", "' '", "','", "'_'", "'ão'", "'ab'", "''"] },
  str: {
    leaves: [
      ...[
        "''",
        "'a'",
        "'São Paulo'",
        "' a b  c '",
        "'a,b,,c'",
        "'snake_case_name'",
        '"it\'s"',
        "'42'",
        "' 1.5 '",
      ],
      ...[
        "'one\\ntwo\\n\\nthree'",
        "'😀ab'",
        "'\\d+\\t'",
        "'<a href=\"x\">'",
        "'ABC def-ghi'",
        "'a' 'b'",
        "s",
      ],
    ],
    branches: [
      ...[
        "<str> + <str>",
        "<any> ~ <any>",
        "<str> * <small>",
        "(<str>)[<slice>]",
        "(<str>)[<small>]",
        "(<any>)|string",
      ],
      ...[
        "lower",
        "upper",
        "title",
        "capitalize",
        "trim",
        "reverse",
        "urlencode",
        "center(9)",
        "indent(2)",
      ].map((filter) => `(<str>)|${filter}`),
      ...["(<str>)|indent(1, true, true)", "(<str>)|truncate(6, leeway=0)", "(<str>)|replace(<part>, <str>)"],
      ...["lower", "upper", "title", "capitalize", "swapcase", "strip", "lstrip", "rstrip"].map(
        (name) => `(<str>).${name}()`,
      ),
      ...["strip", "lstrip", "rstrip", "removeprefix", "removesuffix"].map(
        (name) => `(<str>).${name}(<part>)`,
      ),
      ...["zfill(6)", "ljust(5, '.')", "rjust(5)", "center(8, '*')", "replace(<part>, '$&', <small>)"].map(
        (call) => `(<str>).${call}`,
      ),
      ...[
        "(<list>)|join(<part>)",
        "<part>.join(<strs>)",
        "(<rows>)|join('/', attribute='k')",
        "(<data>)|tojson|lower ~ ''",
      ],
      ...[
        "'%s and %r' % (<any>, <any>)",
        "'%<percent>' % (<number>,)",
        "'%(a)s%%' % <dict>",
        "'%-4s|'|format(<any>)",
      ],
      ...[
        "'{} {{{}}}'.format(<any>, <any>)",
        "'{1}{0!r}{k}'.format(<any>, <any>, k=<any>)",
        "'{0[a]}'.format(<dict>)",
      ],
      ...["'{:<spec>}'.format(<number>)", "'{:*^7.3}'.format(<str>)"],
    ],
  },
  percent: { leaves: ["d", "05d", "+d", "-6d", ".2f", "8.3f", ".0f", "e", ".3g", "g", "s"] },
  spec: {
    leaves: ["d", "03d", ",", ",.2f", "+.1f", ">8", "^+9", ".1%", ".3", "x", "#b", ".2e", "g", "08.2f"],
  },
  slice: { leaves: [":", "<small>:", ":<small>", "<small>:<small>", "::<small>", "<small>:<small>:<small>"] },
  bool: {
    leaves: ["true", "False"],
    branches: [
      ...[
        "<any> == <any>",
        "<any> != <any>",
        "<number> < <number> <= <number>",
        "<str> > <str>",
        "<ints> >= <ints>",
      ],
      ...[
        "not <any>",
        "<part> in <str>",
        "<any> not in <list>",
        "<str> in <dict>",
        "(<any>) is <test>",
        "(<any>) is not <test>",
      ],
      ...[
        "(<int>) is divisibleby 3",
        "(<int>) is odd",
        "(<small>) is in [1, 2]",
        "(<str>) is lower",
        "(<number>) is ge(2)",
      ],
      ...[
        "startswith(<part>)",
        "endswith(('c', 'o'))",
        "isdigit()",
        "isalpha()",
        "isupper()",
        "isspace()",
      ].map((call) => `(<str>).${call}`),
    ],
  },
  test: {
    leaves: "defined undefined none true boolean integer float number string mapping iterable sequence".split(
      " ",
    ),
  },
  ints: {
    leaves: ["[]", "[3, 1, 2]", "[1, 1, 0, -2,]", "numbers"],
    branches: [
      ...[
        "[<int>, <int>]",
        "range(<small>)|list",
        "range(<small>, <small>, <small>)|list",
        "(<ints>)[<slice>]",
      ],
      ...[
        "(<ints>)|sort",
        "(<ints>)|select('odd')|list",
        "(<ints>)|reject('gt', 1)|list",
        "(<strs>)|map('length')|list",
      ],
    ],
  },
  strs: {
    leaves: ["['b', 'A', 'a', 'B']", "['é', 'z']"],
    branches: [
      ...[
        "split()",
        "split(<part>)",
        "split(<part>, 1)",
        "split(none, 1)",
        "rsplit(<part>, 1)",
        "splitlines()",
      ].map((call) => `(<str>).${call}`),
      ...[
        "sort",
        "sort(true)",
        "sort(case_sensitive=true)",
        "unique",
        "select",
        "map('replace', 'a', 'o')",
        "reverse",
      ].map((filter) => `(<strs>)|${filter}|list`),
      ...[
        "(<str>)|list",
        "(<dict>).keys()|list",
        "(<str>).partition(<part>)|list",
        "(<str>).rpartition(<part>)|list",
      ],
    ],
  },
  rows: {
    leaves: ["rows"],
    branches: [
      "sort(attribute='k')",
      "sort(attribute='v,k', reverse=true)",
      "selectattr('v')",
      "unique(attribute='k')",
    ]
      .concat("rejectattr('k', 'equalto', 'a')", "selectattr('w', 'defined')")
      .map((filter) => `(<rows>)|${filter}|list`),
  },
  list: {
    leaves: ["<ints>", "<strs>", "<rows>"],
    branches: [
      ...[
        "[<any>, <any>]",
        "<list> + <list>",
        "<list> * <small>",
        "(<list>)|batch(2, 0)|list",
        "(<list>)|slice(2)|list",
      ],
      ...[
        "(<dict>)|dictsort",
        "(<dict>).items()|list",
        "(<dict>)|items|list",
        "(<rows>)|groupby('k')|map('list')|list",
      ],
      "(<rows>)|map(attribute='w', default=0)|list",
    ],
  },
  dict: {
    leaves: ["{}", "{'b': 1, 'a': none}", "d"],
    branches: [
      "{'a': <any>, <str>: <any>}",
      "dict(<dict>, a=<any>)",
      "dict([('z', <any>)])",
      "(<dict>).copy()",
    ],
  },
  data: { leaves: ["<dict>", "<list>", "<number>", "<str>"] },
  any: {
    leaves: ["<int>", "<float>", "<str>", "<bool>", "<list>", "<dict>", "none", "missing"],
    branches: [
      ...["<int>", "<float>", "<str>", "<str>", "<bool>", "<list>", "<dict>", "(<any>,)", "(<any>, <any>)"],
      ...["(<any> and <any>)", "(<any> or <any>)", "(<any> if <any> else <any>)", "(<any> if <bool>)"],
      ...[
        "(<any>)|default(<any>)",
        "(<any>)|d('x', true)",
        "(<list>)|first",
        "(<list>)|last",
        "(<strs>)|min",
      ],
      ...[
        "(<list>)[<small>]",
        "(<dict>).a",
        "(<dict>)['b']",
        "(<dict>).get(<str>, <any>)",
        "(<dict>).values()",
      ],
      ...["{1: 'a', 1.0: 'b', (1, 2): 'c'}[<small>]", "<any> + <any>", "(<any>) < (<any>)", "rows.0.k"],
    ],
  },
  trim: { leaves: ["", "", "-"] },
  text: {
    leaves: [
      "",
      "a",
      " b ",
      "\n",
      "  c\n  ",
      "{ }",
      "{#<trim> note <trim>#}",
      "{% raw <trim>%} {{ x }} {%<trim> endraw %}",
    ],
  },
  block: {
    leaves: [
      "<text>",
      "<text>{{<trim> <any> <trim>}}<text>",
      "{{ n }}{{ s }}{{ numbers }}{{ d }}{{ ns.total }}",
    ],
    branches: [
      "<block><block>",
      "<block>{%<trim> if <any> <trim>%}<block>{%<trim> elif <bool> %}<block>{% else <trim>%}<block>{% endif %}",
      "{% for n in <list> <trim>%}<block><inLoop>{%<trim> else %}none{% endfor %}{{ n }}",
      "{% for n in <ints> if n is odd %}<inLoop>{% if n > 1 %}{% <jump> %}{% endif %}<block>{% endfor %}",
      "{% for k, v in (<dict>).items() %}{{ k }}={{ v }}<inLoop>{% endfor %}",
      "{% for i in [1, [2, [3]], 4] recursive %}{{ loop.depth }}{{ loop(i) if i is iterable else i }}{% endfor %}",
      "{% set n = <int> %}<block>",
      "{% set n, s = <int>, <str> %}<block>",
      "{% set s <trim>%}<block>{% endset %}{{ s|length }}<block>",
      "{% set s | upper | trim %}<block>{% endset %}{{ s }}",
      "{% for i in <ints> %}{% set ns.total = ns.total + i %}{% set n = i %}{% endfor %}{{ ns.total }}{{ n }}",
      "{% with n = <int>, s = n ~ '' %}<block>{% endwith %}{{ n }}",
      "{% filter upper %}<block>{% endfilter %}",
      "{{ numbers.<listCall> }}{{ numbers }}",
      "{% do d.<dictCall> %}{{ d }}",
      "{% macro m(a, b=a) %}{{ a }}/{{ b }}<block>{% endmacro %}{{ m(<arguments>) }}",
      "{% macro m(a) %}{{ a }}{{ varargs }}{{ kwargs }}{% endmacro %}{{ m(<arguments>) }}",
      "{% macro m() %}[{{ caller(<any>) }}]{% endmacro %}{% call(v) m() <trim>%}{{ v }}<block>{% endcall %}",
      "{% set c, j = cycler(1, 2), joiner('+') %}{% for i in <ints> %}{{ j() }}{{ c.next() }}{% endfor %}",
    ],
  },
  jump: { leaves: ["break", "continue"] },
  inLoop: {
    leaves: "index index0 revindex revindex0 first last length previtem nextitem cycle(1,2) changed(n)"
      .split(" ")
      .map((member) => `{{ loop.${member} }}`),
  },
  listCall: {
    leaves: [
      "append(<int>)",
      "extend(<ints>)",
      "insert(<small>, 9)",
      "pop()",
      "pop(<small>)",
      "remove(<small>)",
      "sort()",
      "reverse()",
    ],
  },
  dictCall: {
    leaves: [
      "update({'z': <int>})",
      "update(a=2)",
      "pop('a')",
      "pop('q', 0)",
      "setdefault(<str>, 1)",
      "clear()",
    ],
  },
  arguments: {
    leaves: [
      "",
      "<any>",
      "<any>, <any>",
      "1, 2, 3",
      "b=<any>",
      "1, a=2",
      "*<ints>",
      "**{'a': 1, 'b': 2}",
      "1, c=3",
    ],
  },
};

const VARIABLES =
  "{% set n, x, s, numbers, d, ns = 4, 0.75, 'ab_ab', [5, 2, 1], {'a': [1], 'c': 2.0}, namespace(total=0) %}" +
  "{% set rows = [{'k': 'b', 'v': 1}, {'k': 'a', 'v': 0, 'w': 5}, {'k': 'B', 'v': 2}] %}";

/** With `through`, the same templates pass their literals through the function of that name. */
export function randomTemplates(seed: number, count: number, through?: string) {
  let state = seed;
  const pick = (forms: string[]) => {
    state = (state * 48271) % 2147483647;
    return forms[state % forms.length] as string;
  };
  const expand = (form: string, depth: number): string =>
    form.replace(/<(\w+)>/g, (_, name) => {
      const { leaves, branches } = GRAMMAR[name] as (typeof GRAMMAR)[string];
      if (depth > 0 && branches) return expand(pick(branches), depth - 1);
      const leaf = expand(pick(leaves), branches ? 0 : depth);
      return through && ["int", "str", "ints", "dict"].includes(name) ? `${through}(${leaf})` : leaf;
    });
  const starts = [
    "{{ <int> }}",
    "{{ <float> }}",
    "{{ <str> }}",
    "{{ <bool> }}",
    "{{ <list> }}",
    "{{ <any> }}",
    "<block>",
    "<block>",
  ];
  return Array.from({ length: count }, (_, index) => VARIABLES + expand(pick(starts), 1 + (index % 3)));
}
