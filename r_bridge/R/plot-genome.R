# Painters for the figures of a whole search, as in pyfut/presentation/plots/genome.py.

shades <- c("#1f4e79", "#7fb2d6")
few_points <- 300

without_grid <- function() {
  ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}

named_ticks <- function(scale, ticks, is_turned = TRUE) {
  angle <- if (is_turned && any(ticks$angle > 0)) 90 else 0
  list(
    scale(breaks = ticks$x, labels = ticks$label, guide = ggplot2::guide_axis(angle = angle)),
    if (nrow(ticks) > 30) ggplot2::theme(axis.text = ggplot2::element_text(size = 6))
  )
}

paint_manhattan <- function(rows, data) {
  loci <- data$layers$loci
  shade <- function(table) shades[table$shade + 1]
  new_plot(rows, data, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_linerange(
      ggplot2::aes(.data$x, ymin = .data$low, ymax = .data$high), data$layers$bands,
      colour = shade(data$layers$bands), linewidth = 0.7, lineend = "round", inherit.aes = FALSE
    ) +
    ggplot2::geom_point(colour = shade(rows), size = if (nrow(rows) > few_points) 0.9 else 1.6, shape = 16) +
    ggplot2::geom_hline(yintercept = data$reference, colour = colours[2], linetype = "dashed") +
    ggplot2::geom_point(data = loci, shape = 23, fill = colours[2], colour = "white", size = 2) +
    ggplot2::geom_text(ggplot2::aes(.data$label_x, label = .data$label), loci, vjust = -1, size = 2.5) +
    named_ticks(ggplot2::scale_x_continuous, data$layers$ticks) +
    ggplot2::coord_cartesian(c(-0.02, 1.02), data$limits, expand = FALSE, clip = "off") +
    without_grid()
}

paint_qq <- function(rows, data) {
  new_plot(rows, data, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$low, ymax = .data$high), fill = "grey88") +
    ggplot2::geom_abline(colour = "grey55") +
    ggplot2::geom_point(colour = shades[1], size = 1.2) +
    without_grid()
}

paint_heatmap <- function(cells, data) {
  edges <- data$layers$edges$x
  palette <- c("#f0f9b8", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#253494", "#081d58")
  new_plot(cells, data, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$value), width = 1, height = 1) +
    ggplot2::geom_vline(xintercept = edges, colour = "grey55", linewidth = 0.15) +
    ggplot2::geom_hline(yintercept = edges, colour = "grey55", linewidth = 0.15) +
    ggplot2::geom_point(data = data$layers$found, shape = 1, size = 3, colour = colours[2]) +
    ggplot2::scale_fill_gradientn(wrapped(data$legend_title, 14), colours = palette, limits = data$limits) +
    named_ticks(ggplot2::scale_x_continuous, data$layers$ticks) +
    named_ticks(ggplot2::scale_y_continuous, data$layers$ticks, is_turned = FALSE) +
    ggplot2::coord_fixed(xlim = range(edges), ylim = range(edges), expand = FALSE) +
    without_grid() +
    ggplot2::theme(legend.position = "right", axis.ticks = ggplot2::element_blank())
}

paint_graph <- function(edges, data) {
  layers <- data$layers
  edges$edge <- in_order(edges$edge)
  # Room for the names beside the circle, whose radius is 1.
  reach <- 1.2 + 0.05 * min(max(nchar(unlist(strsplit(layers$labels$label, "\n")))), 30)
  look <- ggplot2::aes(
    group = .data$edge, colour = .data$series, linetype = .data$series, linewidth = I(0.45 * .data$width)
  )
  placed <- ggplot2::aes(label = .data$label, hjust = .data$across, vjust = .data$up)
  ggplot2::ggplot(graded(edges), ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_path(look) +
    ggplot2::geom_path(
      ggplot2::aes(group = .data$arc), layers$arcs,
      colour = shades[layers$arcs$arc %% 2 + 1], linewidth = 2.5
    ) +
    ggplot2::geom_point(data = layers$nodes, size = if (nrow(layers$arcs) > 0) 1 else 2.5) +
    ggplot2::geom_text(placed, layers$labels, size = 3, lineheight = 0.9) +
    ggplot2::geom_label(ggplot2::aes(label = .data$label), layers$texts, size = 2.5, fill = "white") +
    grade_scales(edges) +
    ggplot2::coord_fixed(xlim = c(-reach, reach), ylim = c(-1.25, 1.25), clip = "off") +
    ggplot2::theme_void() +
    ggplot2::theme(legend.position = "bottom", plot.background = ggplot2::element_rect("white", NA))
}
