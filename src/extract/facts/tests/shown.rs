//! Product pages with little or no markup.

use super::*;

const BUTTON: &str = "<button>Add to basket</button>";

fn page(body: &str) -> String {
    format!(
        "<title>Oak stool | Woodshop</title><nav>Basket <b class=price>£3.00</b></nav><main><h1>Oak stool</h1>{body}</main>"
    )
}

fn cards() -> String {
    let card = |n| {
        format!(
            "<li><a href=/p/{n}><img src=x>Chair {n}</a><b class=price>£{n}.00</b>{BUTTON}</li>"
        )
    };
    format!("<ul>{}</ul>", String::from_iter((5..9).map(card)))
}

#[test]
fn name_price_codes_and_stock_are_read() {
    let body = format!(
        "<p>Item no.: <b>OS-204</b><p>Free delivery over £50<div class=price><s>£60.00</s> <span>£</span><span>45</span><sup>50</sup></div>\
         <p class=saving>£14.50<p class=stock>In stock<p class=stock hidden>Sold out</p>{BUTTON}{}<dl><dt>EAN<dd>4001234567890</dl>",
        cards()
    );
    check(
        &page(&body),
        json!([{
            "name": "Oak stool", "price": "45.50", "list_price": "60", "currency": "GBP", "sku": "OS-204",
            "gtin": "4001234567890", "availability": "InStock", "source": "page"
        }]),
    );
}

#[test]
fn a_tile_unlike_its_neighbours_is_still_another_product() {
    for tag in ["li", "div"] {
        let tile = |n, button| {
            format!(
                "<{tag}><a href=/p/{n}><img src=x></a><h3><a href=/p/{n}>Chair {n}</a></h3>\
                 <p class=price>£{n}.00</p><p class=stock>In stock</p>{button}</{tag}>"
            )
        };
        let tiles = [tile(5, BUTTON), tile(6, ""), tile(7, BUTTON)].concat();
        check(&page(&format!("<ul>{tiles}</ul>")), json!([]));
        if tag == "li" {
            check(&page(&format!("<ul>{}</ul>", tile(5, BUTTON))), json!([]));
        }
    }
}

#[test]
fn other_amounts_are_not_the_price() {
    for other in [
        "<p class=price>Was £60.00</p>",
        "<p class=old-price>£60.00</p>",
        "<p class=price>£3.75 a month</p>",
        "<p class=price-tax>£37.50</p>",
        "<p class=price style='display: none'>£1.00</p>",
        "<p data-testid=list-price>£60.00</p>",
        "<p class=price>£60.00</p>",
        "<p class=price>運費 £5.00</p>",
    ] {
        check(
            &page(&format!(
                "<div>{other}</div><div><p class=price>£45.00</p></div>{BUTTON}"
            )),
            json!([{"price": "45"}]),
        );
    }
}

#[test]
fn a_sold_out_product_does_not_borrow_a_neighbour_s_price() {
    let body = format!(
        "<form id=add-to-cart><p id=availability>Currently unavailable</form>{}",
        cards()
    );
    check(
        &page(&body),
        json!([{"price": null, "availability": "OutOfStock"}]),
    );
}

#[test]
fn lists_articles_and_forms_are_not_products() {
    check(&page(&cards()), json!([]));
    check(
        &page(
            "<p>The price of a good stool has risen to £45 since last spring, the makers say.<p>£45",
        ),
        json!([]),
    );
    check(
        &page("<form><p>We value your privacy, at any price.</p><button>Accept</button></form>"),
        json!([]),
    );
    let advert = page(&format!("<b class=price>£45</b>{BUTTON}"));
    check(
        &format!("<meta property=article:published_time content=2026-05-01>{advert}"),
        json!([]),
    );
}

#[test]
fn the_shown_product_comes_before_a_marked_up_strip() {
    let mut other = product("Pine bench", 80);
    other["url"] = json!("/p/bench");
    let body = format!("<b class=price>£45</b>{BUTTON}{}", script(other));
    check(
        &page(&body),
        json!([{"name": "Oak stool", "price": "45"}, {"name": "Pine bench"}]),
    );
}

#[test]
fn the_shown_price_replaces_only_a_missing_or_struck_one() {
    let with = |price: Value, shown| {
        page(&format!(
            "{}<p class=price>{shown}</p>",
            script(product("Oak stool", price))
        ))
    };
    check(
        &with(json!(null), "45 €"),
        json!([{"price": "45", "source": "page"}]),
    );
    check(
        &with(json!(60), "<del>60 €</del> <b>45 €</b>"),
        json!([{"price": "45", "list_price": "60", "source": "page"}]),
    );
    check(
        &with(json!(60), "45 €"),
        json!([{"price": "60", "source": "json-ld"}]),
    );
}

#[test]
fn a_marked_price_that_is_nowhere_shown_yields_to_a_certain_one() {
    let with = |marked, shown| {
        page(&format!(
            "{}<p class=price>{shown}</p>{BUTTON}",
            script(product("Oak stool", marked))
        ))
    };
    check(
        &with(50, "60 €"),
        json!([{"price": "60", "source": "page"}]),
    );
    check(&with(50, "£44"), json!([{"price": "50"}]));
    check(&with(50, "5 €"), json!([{"price": "50"}]));
    check(
        &with(50, "60 €</p><p>Trade customers pay 50 €"),
        json!([{"price": "50"}]),
    );
}

#[test]
fn a_price_is_put_together_from_its_pieces() {
    for pieces in [
        "<i>€</i> <b>1.045</b><sup>50</sup> <span class=old-price>€ 1.200</span>",
        "<b>1 045</b><i>,</i><b>50</b><i>€</i><b>20</b>",
        "1045€<sup>50</sup>",
        "<b>1045<sup>,50 €</sup></b>",
    ] {
        check(
            &page(&format!("<p class=price>{pieces}</p>{BUTTON}")),
            json!([{"price": "1045.50", "currency": "EUR"}]),
        );
    }
    check(
        &page(&format!(
            "<p class=price><b>45,00 €</b><i>20</i></p>{BUTTON}"
        )),
        json!([{"price": "45"}]),
    );
}

#[test]
fn a_plain_sold_out_notice_counts_only_where_nothing_can_be_bought() {
    let with = |rest| {
        page(&format!(
            "{}<p>45 €<p>Sold out</p>{rest}",
            script(product("Oak stool", 45))
        ))
    };
    check(
        &with(""),
        json!([{"price": "45", "availability": "SoldOut"}]),
    );
    check(&with(BUTTON), json!([{"availability": null}]));
}

#[test]
fn the_name_may_be_in_a_plain_element() {
    let body = format!(
        "<title>Oak stool | Woodshop</title><h1>Welcome</h1><div>Oak stool</div><b>45,00 €</b>{BUTTON}"
    );
    check(&body, json!([{"name": "Oak stool", "price": "45"}]));
}

#[test]
fn a_sku_needs_a_label_a_class_or_a_confirmed_id() {
    let sku = |body: &str, expected: Option<&str>| {
        let body = page(&format!("<b class=price>£45</b>{BUTTON}{body}"));
        check_with(
            "https://shop.test/stool-p70412.html",
            &Hints::default(),
            &body,
            json!([{"sku": expected}]),
        );
    };
    sku("<p>Réf. : AB 12", Some("AB 12"));
    sku("<table><tr><th>Артикул<td>0099</table>", Some("0099"));
    sku("<span class=product-sku>X-77</span>", Some("X-77"));
    sku(
        "<input type=hidden name=product value=70412>",
        Some("70412"),
    );
    sku(r#"<script>track({"itemId":70412})</script>"#, Some("70412"));
    sku(
        r#"<a href="/login?id=70412">Sign in</a><i data-id="704120"></i>"#,
        None,
    );
    sku("<p>Use code SPRING10 at checkout<p>Item 2 of 3", None);
    sku("", None);
}

#[test]
fn a_labelled_sku_beats_the_page_s_id_but_no_other_markup() {
    let with = |marked: &str, expected: &str| {
        let mut stool = product("Oak stool", 45);
        stool["sku"] = json!(marked);
        let body = page(&format!("{}<p>Product code: 555-A", script(stool)));
        check_with(
            "https://shop.test/p/70412",
            &Hints::default(),
            &body,
            json!([{"sku": expected}]),
        );
    };
    with("70412", "555-A");
    with("Oak stool", "555-A");
    with("OS-204", "OS-204");
}

#[test]
fn a_page_with_nothing_to_press_needs_an_amount_under_its_heading() {
    for amount in ["$45", "£ 45", "45\u{a0}€", "₹45"] {
        let offer = format!("<p class=price>{amount}<p>SKU: OS-204");
        check(&page(&offer), json!([{"price": "45"}]));
        let pictures = "<img src=/pictures/stool.jpg>".repeat(100);
        check(&page(&format!("{pictures}{offer}")), json!([]));
        for control in ["<button>Order</button>", "<form method=POST></form>"] {
            check(
                &page(&format!("{pictures}{offer}{control}")),
                json!([{"price": "45"}]),
            );
        }
    }
}

#[test]
fn of_two_unnamed_amounts_one_needs_a_sign_in_its_favour() {
    let with = |first: &str, second: &str| {
        page(&format!(
            "<p>SKU: OS-204<p>{first}<p>Hand made from a single plank<p>{second}</p>{BUTTON}"
        ))
    };
    check(
        &with("£45", "£8"),
        json!([{"price": null, "sku": "OS-204"}]),
    );
    for second in [
        "Price: £8",
        "售價 8 元",
        "<s>£12</s> £8",
        r#"£8<script>view({"price":"8.00"})</script>"#,
        "<span class=price><b><i>£8</i></b></span>",
    ] {
        check(&with("£45", second), json!([{"price": "8"}]));
    }
}

#[test]
fn a_charge_for_delivery_is_no_price_even_alone() {
    let body = format!("<p>SKU: OS-204<p class=shipping-price>£4.00</p>{BUTTON}");
    check(&page(&body), json!([{"price": null}]));
}

#[test]
fn a_control_is_known_by_its_looks_or_by_what_it_runs() {
    let with = |control: &str| page(&format!("<p>£45</p>{control}"));
    for control in [
        "<div class=btn>Add to basket</div>",
        "<a href='javascript:addToCart(4)'><img src=go.gif></a>",
        "<form action=/cart/add><input type=image src=go.gif></form>",
    ] {
        check(&with(control), json!([{"price": "45"}]));
    }
    check(&with("<div>Add to basket</div>"), json!([]));
}

#[test]
fn what_is_shown_decides_between_two_kinds_of_markup() {
    let with = |shown| {
        page(&format!(
            "<meta property=product:price:amount content=70>{}<p class=price>{shown} €<p>From 50 € to 70 €",
            script(product("Oak stool", 50))
        ))
    };
    check(&with(70), json!([{"price": "70"}]));
    check(&with(50), json!([{"price": "50", "source": "json-ld"}]));
}

#[test]
fn a_marked_price_of_zero_counts_only_if_it_is_shown() {
    let mut stool = product("Oak stool", 0);
    stool["sku"] = json!("OS-204");
    for (shown, price) in [("Ask us", None), ("Free", Some("0")), ("0,00 €", Some("0"))] {
        let body = format!("{}<p>{shown}", script(stool.clone()));
        check(&page(&body), json!([{"price": price}]));
    }
}
