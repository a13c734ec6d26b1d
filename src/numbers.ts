export function sum(numbers: readonly (number | undefined)[]): number {
  return numbers.reduce<number>((total, next) => total + (next ?? 0), 0);
}
