/** The object that the expressions read. */
export const SUBJECT = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: {
    name: "shop",
    annotations: {
      state: "RUNNING",
      version: "1.22.3",
      size: "2Gi",
      text: "né😀x",
      empty: "",
      constructor: "x",
    },
  },
  spec: {
    replicas: 3,
    selector: { matchLabels: { app: "shop" } },
    template: {
      metadata: { labels: { app: "shop" } },
      spec: {
        containers: [
          { name: "web", image: "shop:1", ports: [{ containerPort: 80 }, { containerPort: 443 }] },
          { name: "log", image: "log:2" },
        ],
      },
    },
  },
};

/** One expression a line. `@a` stands for the annotations, and `@c` for the containers. */
function lines(text: string): string[] {
  return text
    .replaceAll("@a", "self.metadata.annotations")
    .replaceAll("@c", "self.spec.template.spec.containers")
    .trim()
    .split(/\s*\n\s*/);
}

const TRUE = lines(String.raw`
  self.spec.replicas + 1 == 4 && self.spec.replicas < 3.5 && self.spec.replicas == 3.0
  self.spec.replicas == 3u && self.spec.replicas != 'three' && self.spec.replicas != null
  -7 / 2 == -3 && -7 % 2 == -1 && 7u / 2u == 3u && 1.0 / 4.0 == 0.25
  self.absent || true
  !(self.absent && false)
  (self.spec.replicas > 1 ? 'many' : self.absent) == 'many'
  has(self.spec.replicas) && !has(self.spec.absent) && has(@c[0].ports)
  'state' in @a && !('toString' in @a) && @a.constructor == 'x'
  {'constructor': 1, '__proto__': 2}.size() == 2
  {1: 'a'}[1] == 'a' && {'a': [1]} == {'a': [1]} && [1, 2] + [3] == [1, 2, 3]
  dyn(1) in [1.0] && dyn([1]) == [1.0]
  '\uffff' < '😀' && 'a' < 'b' && false < true && b'a' < b'b'
  type(@a) == map && type(@c) == list && type(1u) == uint && type(null) == null_type
  int('-12') == -12 && int(2.9) == 2 && uint('7') == 7u && double('1e3') == 1000.0 && bool('True')
  string(1.5) == '1.5' && string(100.0) == '100' && string(b'ab') == 'ab' && size(bytes('é')) == 2
  string(1e6) == '1e+06' && string(0.00001) == '1e-05'
  @c.all(c, c.image.contains(':')) && @c.exists_one(c, has(c.ports))
  @c.exists(c, c.ports.size() == 2) && !@c.all(c, c.ports.size() == 1)
  [0, 1].exists(n, 1 / n == 1)
  @c.map(c, c.name) == ['web', 'log'] && @c.map(c, has(c.ports), c.name) == ['web']
  @a.filter(key, key.startsWith('v')) == ['version']
  @a.exists(key, value, key == 'size' && value == '2Gi') && @c.all(i, c, i < 2)
  [5, 6].transformList(i, n, i + n) == [5, 7] && [5, 6].existsOne(i, n, n == 6)
  {'a': 1, 'b': 2}.transformMap(k, n, n > 1, n * 2) == {'b': 4}
  {'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}
  self.?absent.?deeper.orValue('x') == 'x' && self.?absent.deeper.orValue('x') == 'x'
  self.?spec.replicas.orValue(0) == 3 && self.?spec.absent.orValue(0) == 0
  self.?metadata.?annotations[?'state'].value() == 'RUNNING' && !@c[?5].hasValue()
  self.?absent.orValue([]).size() == 0 && self.?spec.?template.?spec.?containers.orValue([]).exists(c, c.name == 'log')
  self.?absent.or(self.spec.?replicas).value() == 3 && self.spec.?replicas.orValue(self.absent) == 3
  self.spec.?replicas.optMap(n, n + 1) == optional.of(4) && self.?absent == optional.none()
  !self.?spec.optFlatMap(s, s.?absent).hasValue() && !has(self.?absent.deeper)
  !optional.ofNonZeroValue(@a.empty).hasValue() && optional.ofNonZeroValue([0]).hasValue()
  [1, 2].first().value() == 1 && [1, 2].last().value() == 2 && optional.unwrap([optional.of(1), optional.none()]) == [1]
  @a.state.lowerAscii() == 'running' && 'É'.lowerAscii() == 'É' && @a.text.upperAscii() == 'Né😀X'
  @a.text.size() == 4 && @a.text.charAt(2) == '😀' && @a.text.charAt(4) == ''
  @a.text.indexOf('x') == 3 && @a.text.substring(2, 3) == '😀' && @a.text.substring(4) == ''
  'abab'.indexOf('b', 2) == 3 && 'abab'.lastIndexOf('ab') == 2 && 'abab'.lastIndexOf('ab', 1) == 0
  'ab'.indexOf('') == 0 && 'ab'.lastIndexOf('') == 2 && 'ab'.indexOf('c') == -1 && ''.indexOf('a') == -1
  'ab'.indexOf('b', 2) == -1
  'ab'.indexOf('b', 9) == -1
  'ab'.lastIndexOf('b', 2) == -1
  @a.version.split('.') == ['1', '22', '3'] && @a.version.split('.', 2) == ['1', '22.3']
  @a.text.split('') == ['n', 'é', '😀', 'x'] && 'abc'.split('', 2) == ['a', 'bc']
  ''.split(',') == [''] && ''.split('').size() == 0 && 'a,'.split(',') == ['a', ''] && 'a'.split(',', 0).size() == 0
  'aaa'.replace('a', '$&') == '$&$&$&' && 'aaa'.replace('a', 'b', 2) == 'bba' && 'a'.replace('a', 'b', 0) == 'a'
  'ab'.replace('', '-') == '-a-b-' && 'ab'.replace('', '-', 2) == '-a-b' && ''.replace('', '-') == '-'
  'ab'.replace('', '-', 1) == '-ab' && 'ab'.replace('', '-', 3) == '-a-b-'
  ' \ta\u0085'.trim() == 'a' && '\ufeffa'.trim().size() == 2
  ['a', 'b'].join() == 'ab' && @c.map(c, c.name).join('+') == 'web+log'
  strings.quote('a"\n') == '"a\\"\\n"'
  '%s has %d, 100%%'.format([self.kind, self.spec.replicas]) == 'Deployment has 3, 100%'
  '%x %X %o %b'.format([255, 'z', 8, 5]) == 'ff 7A 10 101'
  '%.2f %f'.format([1.256, 0.5]) == '1.26 0.500000'
  '%.1f'.format([1234.5]) == '1,234.5'
  '%.0f %.2f'.format([2.5, 2.675]) == '2 2.67'
  '%s %s %s'.format([['a'], {'k': 1}, [1.5]]) == '["a"] {"k":1} [1.500000]'
  '%s %s %s'.format([null, true, 1.5]) == 'null true 1.5'
  @a.state.matches('(?i)^running$') && matches('a', '[[:alpha:]]') && 'é'.matches('^\\pL$') && '😀'.matches('^.$')
  'ab'.matches('(?P<first>a)b\\z') && !'a\n'.matches('a$') && 'a.'.matches('\\Qa.\\E') && ''.matches('')
  @a.version.find('[0-9]{2}') == '22' && @a.state.find('[0-9]') == ''
  @a.version.findAll('\\d+') == ['1', '22', '3'] && @a.version.findAll('\\d+', 2) == ['1', '22']
  'baac'.findAll('a*') == ['', 'aa', ''] && 'a'.findAll('a', 0).size() == 0
  '😀a'.findAll('') == ['', '', '']
  [1, 2, 2].isSorted() && !['b', 'a'].isSorted() && [1, 2].sum() == 3 && [0.5, 1.0].sum() == 1.5
  @c[0].ports.map(p, p.containerPort).max() == 443 && ['b', 'a'].min() == 'a'
  [duration('1s'), duration('1m')].sum() == duration('61s') && [1].filter(n, n > 1).sum() == 0
  [1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && ['a'].indexOf('b') == -1
  sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])
  quantity(@a.size).isGreaterThan(quantity('900Mi')) && quantity('1k').isLessThan(quantity('1Ki'))
  quantity('1000m') == quantity('1') && quantity('1e3') == quantity('1k') && quantity('1.5Gi') == quantity('1536Mi')
  quantity('1E').compareTo(quantity('1E3')) == 1 && quantity('0.1n') == quantity('1n')
  quantity('16Ei') == quantity('9223372036854775807')
  quantity('1').add(quantity('500m')).asApproximateFloat() == 1.5 && quantity('1k').sub(1).asInteger() == 999
  sign(quantity('-1m')) == -1 && sign(quantity('0')) == 0
  quantity('1.5k').asInteger() == 1500 && quantity('2Gi').asInteger() == 2147483648
  ['1000m', '1.0', '1.5Gi', '1e19', '1Pi'].all(s, !quantity(s).isInteger())
  ['1', '+1.', '.5', '1u', '1e-3', '-2Ti'].all(s, isQuantity(s))
  ['', '1K', '1 Gi', '1gi', '1e', '1.2.3', '1e1.5', 'x'].all(s, !isQuantity(s))
  ['Gi', '.', '-', 'e3'].all(s, isQuantity(s))
  timestamp('2024-02-29T23:00:00-01:00') == timestamp('2024-03-01T00:00:00Z') && int(timestamp(86400)) == 86400
  timestamp('2024-01-01T00:00:00.000000002Z') - timestamp('2024-01-01T00:00:00Z') == duration('2ns')
  string(timestamp('2024-01-01T00:00:00.5Z') + duration('1h')) == '2024-01-01T01:00:00.5Z'
  timestamp('2024-03-01T01:00:00Z').getDayOfYear() == 60 && timestamp('2024-03-01T01:00:00Z').getDayOfMonth() == 0
  timestamp('2024-07-01T01:00:00Z').getHours('America/New_York') == 21 && timestamp(0).getMinutes('+05:30') == 30
  duration('1h30m').getMinutes() == 90 && string(duration('-1.5s')) == '-1.5s' && duration('0') < duration('.5ms')
  duration('1.5s').getMilliseconds() == 1500
`);

const FALSE = lines(String.raw`
  self.spec.replicas == 4
  self.?metadata.?annotations.?state.orValue('x') == 'x'
  self.absent && false
  @a.state.matches('^running')
  @c.all(c, has(c.ports))
  quantity(@a.size).isLessThan(quantity('900Mi'))
  double('NaN') == double('NaN')
`);

const ERROR = lines(String.raw`
  self.absent == 1
  self.absent || false
  has(self.absent.deeper)
  self.?absent.value() == 1
  @c[2].name == 'a'
  @c[-1].name == 'a'
  @c.all(c, c.ports.size() == 2)
  @c.filter(c, c.ports.size() == 2).size() == 1
  self.spec.replicas + 1.0 == 4.0
  self.spec.replicas < 'a'
  self.spec.replicas / 0 == 0
  9223372036854775807 + self.spec.replicas > 0
  uint(self.spec.replicas) - 4u > 0u
  int(@a.empty) == 0
  int(@a.version) == 1
  double(@a.state) == 0.0
  @a.state.charAt(8) == ''
  @a.state.substring(2, 1) == ''
  @a.state.indexOf('R', -1) == 0
  @a.state.matches(@a.empty + '(?=R)')
  @a.state.matches(@a.empty + '(N)\\1')
  @c.filter(c, false).map(c, 1).min() == 0
  quantity(@a.state) == quantity('1')
  quantity('1500m').asInteger() == 1
  timestamp(@a.empty + '2023-02-30T00:00:00Z') > timestamp(0)
  duration(@a.empty + '1d') > duration('0')
  @a.empty.format([]) + (@a.empty + '%d').format([]) == ''
`);

const INVALID = lines(String.raw`
  self.spec ==
  other.spec == 1
  self.kind.shout() == 'A'
  self.kind.startsWith(1)
  1 + 'a' == 1
  1 == 'a'
  1 + 1
  self.kind.matches('(?<=a)b')
  self.kind.find('a{1001}') == ''
  has(self)
`);

/** Expressions by their outcome in Kubernetes. The end-to-end tests check that on a real API server. */
export const EXPRESSIONS = Object.entries({
  true: TRUE,
  false: FALSE,
  error: ERROR,
  invalid: INVALID,
}).flatMap(([outcome, expressions]) => expressions.map((expression) => ({ expression, outcome })));
