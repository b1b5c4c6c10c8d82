/* index.html. It has no scripts and loads nothing else. */

static const char monitor_style[] =
    ":root{color-scheme:light dark;font:15px system-ui,sans-serif}"
    "body{max-width:80em;margin:1.5em auto;padding:0 1em}"
    "h1{font-size:1.3em;overflow-wrap:anywhere}h2{font-size:1em;margin:1em 0 .3em}"
    "main{display:flex;flex-wrap:wrap;gap:0 3em}section{flex:1 1 24em}"
    "dl{display:flex;flex-wrap:wrap;gap:.5em 2.5em}dt{opacity:.7}dd{margin:0;font-size:1.3em}"
    "svg{width:100%;max-height:80vh;fill:currentColor}text{font-size:11px}.end{text-anchor:end}"
    ".axis{fill:none;stroke:#888}.threshold{stroke:#d33;stroke-dasharray:4 3}"
    ".series{fill:none;stroke:#37c;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}";

static void monitor_put_html(FILE* out, const char* text) {
  for (; *text; text++)
    if (strchr("<>&'\"", *text))
      fprintf(out, "&#%d;", *text);
    else
      fputc((unsigned char)*text < ' ' ? '?' : *text, out);
}

static void monitor_put_heading(FILE* out, const heddle_view* view) {
  fputs("<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
        "<meta name='viewport' content='width=device-width'>\n",
        out);
  if (!view->is_over) fputs("<meta http-equiv='refresh' content='2'>\n", out);
  fputs("<title>heddle: ", out);
  monitor_put_html(out, view->where);
  fprintf(out, "</title>\n<style>%s</style>\n<h1>", monitor_style);
  monitor_put_html(out, view->where);
  fprintf(out, ": %s</h1>\n", view->is_over ? "finished" : "running");
}

static void monitor_put_figures(FILE* out, const heddle_view* view) {
  const heddle_sample* latest = &view->samples[view->sample_count - 1];
  int64_t moved = 0;
  for (int i = 0; i < view->sample_count; i++) moved += view->samples[i].moved;
  fprintf(out,
          "<dl>\n<div><dt>execution<dd>%" PRId64 "</div>\n<div><dt>ranks<dd>%d</div>\n"
          "<div><dt>vertices<dd>%" PRId32 "</div>\n<div><dt>imbalance<dd>%s</div>\n"
          "<div><dt>threshold<dd>%s</div>\n<div><dt>cut<dd>%" PRId64 "</div>\n"
          "<div><dt>moved<dd>%" PRId64 "</div>\n</dl>\n",
          latest->execution, view->ranks, view->graph->vertices, monitor_decimal(latest->imbalance, 4).text,
          monitor_decimal(view->threshold, 4).text, latest->cut, moved);
}

static void monitor_put_page(FILE* out, const heddle_view* view) {
  monitor_put_heading(out, view);
  monitor_put_figures(out, view);
  fputs("<main>\n<section>\n", out);
  monitor_draw_loads(out, view);
  monitor_draw_history(out, view, "Imbalance by execution", MONITOR_IMBALANCE);
  monitor_draw_history(out, view, "Cut by execution", MONITOR_CUT);
  monitor_draw_history(out, view, "Vertices moved by execution", MONITOR_MOVED);
  fputs("</section>\n<section>\n", out);
  if (monitor_has_coordinates(view->graph))
    monitor_draw_vertices(out, view);
  else
    monitor_draw_borders(out, view);
  fputs("</section>\n</main>\n", out);
  if (!view->is_over)
    fputs("<p>To steer, write <code>rebalance</code> or <code>threshold 1.2</code> into a file named "
          "<code>control</code> beside this page.\n",
          out);
  fputs("</html>\n", out);
}

void heddle_monitor_page(const char* directory, const heddle_view* view) {
  const int saved = errno;
  monitor_file file;
  FILE* out = monitor_begin(&file, directory, "index.html");
  if (out) {
    monitor_put_page(out, view);
    monitor_publish(&file, out);
  }
  errno = saved;
}
