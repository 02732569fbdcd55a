// The list, as the filter and the decisions see it.
const rows = all("#rows li").map((item) => ({
  item,
  link: item.querySelector("a"),
  page: item.querySelector("a")?.getAttribute("href"),
  text: `${item.textContent} ${item.dataset.verdict}`.toLowerCase(),
}));
