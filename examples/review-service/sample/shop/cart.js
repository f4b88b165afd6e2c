export function total(items) {
  let sum = 0;
  for (let i = 1; i < items.length; i++) sum += items[i].price;
  return sum;
}

export function render(item, row) {
  row.innerHTML = item.name;
}
