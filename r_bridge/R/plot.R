# The engine decides what a plot shows, in pyfut/presentation/plots/data.py. Each `paint_` function draws the
# data that name it as their painter.

# Okabe and Ito's palette, which colour-blind readers can tell apart.
colours <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
most_roomy_rows <- 8

#' Plot a result
#'
#' The figures show the same data as Python's. More than about 30 groups need a taller device than usual.
#'
#' @param x A result.
#' @param kind By default the method's main figure or, where that cannot be drawn, `"groups"`.
#'   * `"groups"`: the mean of each group, or of the 81 largest; the main figure of the Forward U-Test and of
#'     a replication, where it shows both cohorts;
#'   * `"cells"`: GMDR's main figure, a grid of positive and negative scores, up to order 4 and 400 cells;
#'   * `"pairs"`: a scan's main figure, its best pairs;
#'   * `"triples"`, `"sets"`: the same for its triples and its pairs of sets;
#'   * `"aic"`: a stepwise regression's main figure, the AIC as terms enter;
#'   * `"coefficients"`: those of a stepwise regression;
#'   * `"interaction"`: the mean by the first two factors;
#'   * `"cv"`: the cross-validation curve;
#'   * `"null"`: the permutation distribution and the observed value;
#'   * `"traits"`: the only figure of several traits, each one's adjusted p-value;
#'   * `"power"`: power against sample size.
#' @param ... Not used.
#' @param scale For `"groups"` and `"interaction"`: `"trait"`, the default, shows the trait adjusted for the
#'   covariates, and `"score"` the mean score.
#' @param order For GMDR's `"cells"`: a searched order other than the best.
#' @return A ggplot, to print or to add to. Bars are 95% intervals, which take no account of the search.
#' @examples
#' fit <- gmdr(trait ~ 1, data = simulate_study(), orders = 2, permutations = 99)
#' plot(fit)
#' plot(fit, "null") + ggplot2::labs(title = "99 permutations")
#' @export
plot.pyfut_result <- function(x, kind = NULL, ..., scale = NULL, order = NULL) {
  data <- ask("plot", list(fit = saved_form(x), kind = kind, scale = scale, order = order))
  data$limits <- unlist(data$limits)
  paint <- get(paste0("paint_", data$painter), mode = "function")
  paint(unpack_frame(data$rows), data)
}

new_plot <- function(rows, data, mapping = ggplot2::aes()) {
  or_null <- function(text) if (nzchar(text)) wrapped(text)
  ggplot2::ggplot(rows, mapping) +
    ggplot2::labs(x = or_null(data$x_label), y = or_null(data$y_label), caption = or_null(data$note)) +
    ggplot2::theme_bw() +
    ggplot2::theme(panel.grid.minor = ggplot2::element_blank(), legend.position = "bottom")
}

in_order <- function(labels) {
  factor(labels, unique(labels))
}

wrapped <- function(text, width = 40) {
  vapply(strwrap(text, width, simplify = FALSE), paste, "", collapse = "\n")
}

colour_scale <- function(name, n_levels) {
  if (n_levels > length(colours)) {
    return(ggplot2::scale_colour_viridis_d(name))
  }
  ggplot2::scale_colour_manual(name, values = colours)
}

# Each row's level of the factor at `position`.
level_labels <- function(rows, data, position) {
  labels <- unlist(data$factors[[position]]$labels)
  factor(rows[[paste0("level_", position - 1)]], seq_along(labels) - 1, labels)
}

with_intervals <- function(mapping, position = "identity") {
  list(
    ggplot2::geom_linerange(mapping, position = position, na.rm = TRUE),
    ggplot2::geom_point(position = position, size = 2, na.rm = TRUE)
  )
}

# Names the rows from the top down, by their positions.
row_names <- function(positions, labels) {
  is_first <- !duplicated(positions)
  is_crowded <- sum(is_first) > most_roomy_rows
  labels <- wrapped(labels[is_first], if (is_crowded) 80 else 40)
  list(
    ggplot2::scale_y_reverse(breaks = positions[is_first], labels = labels),
    ggplot2::expand_limits(y = range(positions) + c(-0.3, 0.3)),
    if (is_crowded) ggplot2::theme(axis.text.y = ggplot2::element_text(size = 6, lineheight = 0.8))
  )
}

plot_intervals <- function(rows, data) {
  new_plot(rows, data, ggplot2::aes(.data$value, .data$height)) +
    ggplot2::geom_vline(xintercept = data$reference, colour = "grey60") +
    with_intervals(ggplot2::aes(xmin = .data$low, xmax = .data$high)) +
    row_names(rows$position, rows$label) +
    ggplot2::coord_cartesian(xlim = data$limits)
}

paint_groups <- function(rows, data) {
  rows$series <- in_order(rows$series)
  n_cohorts <- nlevels(rows$series)
  rows$label <- paste0(rows$label, " (", gsub(" ", "\u00a0", paste("n =", rows$sizes)), ")")
  rows$height <- rows$position + 0.3 * (as.integer(rows$series) - (n_cohorts + 1) / 2)
  plot_intervals(rows, data) +
    if (n_cohorts > 1) list(ggplot2::aes(colour = .data$series), colour_scale(NULL, n_cohorts))
}

# A path from term to term or, with a reference, estimates and their intervals.
paint_terms <- function(rows, data) {
  rows$height <- rows$position <- seq_len(nrow(rows))
  if (!is.null(data$reference)) {
    return(plot_intervals(rows, data))
  }
  new_plot(rows, data, ggplot2::aes(.data$value, .data$position)) +
    (if (nrow(rows) > 1) ggplot2::geom_path()) +
    ggplot2::geom_point() +
    row_names(rows$position, rows$label)
}

paint_interaction <- function(rows, data) {
  rows$series <- in_order(rows$series)
  rows$across <- level_labels(rows, data, 1)
  rows$line <- level_labels(rows, data, 2)
  dodge <- ggplot2::position_dodge(0.2)
  new_plot(rows, data, ggplot2::aes(.data$across, .data$value, colour = .data$line, group = .data$line)) +
    ggplot2::geom_line(position = dodge) +
    with_intervals(ggplot2::aes(ymin = .data$low, ymax = .data$high), dodge) +
    colour_scale(data$factors[[2]]$name, nlevels(rows$line)) +
    ggplot2::coord_cartesian(ylim = data$limits) +
    if (nlevels(rows$series) > 1) ggplot2::facet_wrap("series")
}

paint_cells <- function(cells, data) {
  cells$risk <- ifelse(cells$high_risk, "High risk", "Low risk")
  # The facets have names of our own, because ggplot2 would parse the user's.
  facets <- paste0("factor", seq_along(data$factors))
  for (position in seq_along(facets)) {
    levels <- level_labels(cells, data, position)
    levels(levels) <- paste0(wrapped(data$factors[[position]]$name, 20), "\n", levels(levels))
    cells[[facets[position]]] <- levels
  }
  bars <- rbind(
    cbind(cells, sign = "Positive scores", total = cells$positive),
    cbind(cells, sign = "Negative scores", total = abs(cells$negative))
  )
  bars$sign <- in_order(bars$sign)
  is_column <- seq_along(facets) %% 2 == 1
  facet_by <- function(chosen) do.call(ggplot2::vars, lapply(rev(facets[chosen]), as.name))
  fills <- c("Positive scores" = colours[2], "Negative scores" = colours[1])
  fills <- c(fills, "High risk" = "grey75", "Low risk" = "grey95")
  new_plot(bars, data) +
    ggplot2::geom_rect(
      ggplot2::aes(fill = .data$risk), cells,
      xmin = -Inf, xmax = Inf, ymin = -Inf, ymax = Inf
    ) +
    ggplot2::geom_col(ggplot2::aes(.data$sign, .data$total, fill = .data$sign), width = 0.7) +
    ggplot2::facet_grid(facet_by(!is_column), facet_by(is_column)) +
    ggplot2::scale_fill_manual(NULL, values = fills, breaks = names(fills)) +
    ggplot2::scale_x_discrete(NULL, breaks = NULL) +
    ggplot2::scale_y_continuous(n.breaks = 3)
}

# The last row is the size that was chosen.
paint_cv <- function(rows, data) {
  curves <- utils::head(rows, -1)
  curves$series <- in_order(curves$series)
  new_plot(curves, data, ggplot2::aes(.data$x, .data$y)) +
    (if (!is.null(data$reference)) ggplot2::geom_hline(yintercept = data$reference, colour = "grey60")) +
    (if (anyDuplicated(curves$series)) ggplot2::geom_line(ggplot2::aes(colour = .data$series))) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$series)) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$series), utils::tail(rows, 1), size = 5) +
    colour_scale(NULL, nlevels(curves$series)) +
    ggplot2::scale_shape_manual(NULL, values = 1) +
    ggplot2::scale_x_continuous(breaks = unique(curves$x))
}

paint_null <- function(bins, data) {
  new_plot(bins, data, ggplot2::aes(xmin = .data$low, xmax = .data$high, ymin = 0, ymax = .data$count)) +
    ggplot2::geom_rect(ggplot2::aes(fill = .data$series)) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$reference, colour = .data$reference_label),
      as.data.frame(data[c("reference", "reference_label")]),
      linewidth = 1
    ) +
    ggplot2::scale_fill_manual(NULL, values = "grey60") +
    ggplot2::scale_colour_manual(NULL, values = colours[2])
}

paint_power <- function(rows, data) {
  rows$series <- in_order(rows$series)
  new_plot(rows, data, ggplot2::aes(.data$x, .data$y, colour = .data$series)) +
    ggplot2::geom_hline(
      ggplot2::aes(yintercept = .data$reference, linetype = .data$reference_label),
      as.data.frame(data[c("reference", "reference_label")])
    ) +
    (if (anyDuplicated(rows$series)) ggplot2::geom_line()) +
    with_intervals(ggplot2::aes(ymin = .data$low, ymax = .data$high)) +
    colour_scale(NULL, nlevels(rows$series)) +
    ggplot2::scale_linetype_manual(NULL, values = "dotted") +
    ggplot2::coord_cartesian(ylim = data$limits) +
    ggplot2::theme(legend.position = "right")
}

paint_pairs <- function(ends, data) {
  pairs <- ends[!duplicated(ends$x), ]
  grades <- sort(unique(ends$grade)) + 1
  ends$series <- factor(ends$series, unique(ends$series[order(ends$grade)]))
  new_plot(ends, data, ggplot2::aes(.data$x, .data$y, group = .data$x, colour = .data$series)) +
    ggplot2::geom_path(ggplot2::aes(linetype = .data$series)) +
    ggplot2::geom_point(size = 2) +
    ggplot2::scale_colour_manual(NULL, values = c(colours[2:1], "grey60")[grades]) +
    ggplot2::scale_linetype_manual(NULL, values = c("solid", "dashed", "dotted")[grades]) +
    ggplot2::scale_x_continuous(breaks = pairs$x, labels = pairs$label) +
    ggplot2::guides(x = ggplot2::guide_axis(angle = if (max(nchar(pairs$label)) > 4) 90 else 0)) +
    row_names(ends$y, paste0(ends$name, ends$place))
}
