//! The words that shops use, in their text and in their class names.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use std::sync::LazyLock;

type Words = LazyLock<AhoCorasick>;

/// Letter case is ignored for ASCII only, so other text is put in lower case before a search.
fn any_case(words: &str) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA));
    builder
        .build(words.split('|'))
        .expect("a short list of words")
}

/// Whether one of `stems` is in `text`, other than in the middle of a word.
pub fn begins_a_word(stems: &AhoCorasick, text: &str) -> bool {
    stems.find_overlapping_iter(text).any(|found| {
        let (before, stem) = text.split_at(found.start());
        // Scripts that have no capitals mostly have no spaces either, or join their prefixes.
        let has_case = |c: char| c.is_lowercase() || c.is_uppercase();
        !(before.ends_with(has_case) && stem.starts_with(has_case))
    })
}

/// Hardly a product page lacks all of these. They are few and exact, so that SIMD can search.
pub static SHOP_SOURCE: Words = LazyLock::new(|| {
    let words = [
        "price", "Price", "€", "£", "&euro", "&pound", "o cart", "o Cart", "zł", "Kč", "руб",
        "preco", "precio", "prezzo", "Preis", "PRICE", "円", "元",
    ];
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(words)
        .expect("a short list of words")
});

/// In the attributes of a control.
pub static BUY_NAME: Words = LazyLock::new(|| {
    any_case(
        "addtocart|add-to-cart|add_to_cart|add to cart|add2cart|addcart|add-cart|add_cart|cart/add|cart-add|cart_add|\
        cartadd|tobasket|to-basket|to_basket|to basket|add2basket|addbasket|add-basket|basket/add|addtobag|add-to-bag|\
        add_to_bag|add to bag|button-cart|btn-cart|buy-button|buybutton|buy_button|btn-buy|btn_buy|btnbuy|buy-btn|\
        buy_btn|buybtn|button-buy|buy-now|buynow|buy_now|cart.add|basket.add|addtoorder|\
        au panier|al carrello|den warenkorb|al carrito",
    )
});

/// On the face of a control.
pub static BUY_TEXT: Words = LazyLock::new(|| {
    any_case(
        "to cart|to basket|to bag|to trolley|to shopping|to my bag|to my basket|buy now|buy it now|au panier|acheter|achat immédiat|compralo|\
        al carrello|nel carrello|acquista|den warenkorb|zum warenkorb|den einkaufswagen|al carrito|\
        al carro|a la cesta|a la bolsa|comprar|ao carrinho|ao cesto|in winkelwagen|in winkelmand|aan winkelwagen|\
        do koszyka|kup teraz|do košíku|do košíka|koupit|kosárba|în coș|in cos|v košarico|u košaricu|u korpu|\
        i varukorg|i kundvagn|i kurv|i handlekurv|ostoskoriin|ostukorvi|į krepšelį|grozā|grozam|sepete ekle|\
        στο καλάθι|в корзину|купить|купити|в кошик|до кошика|купи|в количката|ke keranjang|vào giỏ|mua ngay|\
        order now|place bid|kaufen|bestellen|commander|aggiungi al|kúpiť|cumpără|satın al|lägg i|legg i|læg i|lisa korvi|\
        αγορά|заказать|поръча|購買|购买|購入|구매|カートに|購物車|购物车|장바구니|ตะกร้า|السلة|سبد خرید|הוסף לסל|הוספה לסל",
    )
});

/// Before an amount, where no class says that it is a price.
pub static PRICE_LABEL: Words = LazyLock::new(|| {
    any_case(
        "price|prix|preis|prezzo|precio|preço|prijs|pris|cena|cijena|preț|hinta|hind|kaina|fiyat|harga|giá|τιμή|цена|\
        ціна|стоимость|價|价|価格|가격|판매가|ราคา|מחיר|السعر|قیمت",
    )
});

/// Beside an amount that is not what the product costs.
pub static OTHER_AMOUNT: Words = LazyLock::new(|| {
    any_case(
        "approx|ship|deliver|postage|save|saving|off |discount|coupon|voucher|orders|over |month|/mo|per week|instal|deposit|\
        credit|gift card|reward|warranty|livraison|économi|remise|mois|éco-part|frais|spedizion|consegna|risparmi|\
        sconto|mese|rate da|versand|liefer|spar|rabatt|monat|envío|envio|ahorr|descuento|cuota|/mes|frete|econom|\
        desconto|juros|parcel|x de|verzend|bespaar|korting|dostaw|oszczędz|doprav|ušetř|livrare|достав|скидк|эконом|\
        運費|运费|免運|宅配|每期|分期|折價|优惠券|送料|ポイント|배송|적립|משלוח|توصيل|شحن|kargo|taksit|frakt|szállít|ongkir|\
        мес|кредит|рассроч|бонус|/kg|/ kg|/l)|/ l)|/100|/ 100|per kg|/ounce|/ ounce|/ count|/ unit",
    )
});

/// Before the price that a product had, or has elsewhere.
pub static FORMER_PRICE: Words = LazyLock::new(|| {
    any_case(
        "was |was:|list price|rrp|r.r.p|msrp|retail price|regular price|original price|old price|compare at|\
        prix conseillé|ancien prix|au lieu de|prix public|consigliato|listino|precedente|invece di|anziché|uvp|statt|\
        unverb|antes|pvp|recomendado|adviesprijs|běžná cena|původní|старая цена|\
        原價|原价|定價|建議售價|市價|市场价|定価|通常価格|정가",
    )
});

/// Before the price without tax, when the page shows both.
pub static NET_PRICE: Words = LazyLock::new(|| {
    any_case(
        "ex tax|ht |ex vat|ex. vat|excl|exc. vat|hors taxe|iva escl|netto|zzgl. mwst|sin iva|bez dph|bez ddv|brez ddv|fără tva|sem iva|ex btw|bez vat|без ндс",
    )
});

/// What a shop calls its own number for a product: letters only, in lower case.
pub const SKU_LABELS: &str = "sku|skuid|skuno|skucode|skunumber|productsku|itemsku|productcode|productno|\
    productnumber|productid|productref|productreference|itemcode|itemno|itemnumber|itemid|itemref|articleno|\
    articlenumber|articlecode|artno|artnr|stockcode|stockno|stocknumber|catalogno|catalognumber|catalogueno|\
    cataloguenumber|catno|styleno|stylenumber|stylecode|ordercode|webid|webcode|ugs|référenceproduit|réfproduit|\
    codeproduit|codearticle|réfarticle|référencearticle|numérodarticle|ndarticle|codiceprodotto|codicearticolo|\
    codart|codprodotto|artikelnummer|artikelnr|artikelcode|bestellnummer|bestellnr|bestnr|produktnummer|produktnr|\
    productnummer|varenummer|varenr|códigodeproducto|códigodelproducto|códproducto|númerodeartículo|\
    códigodoproduto|códproduto|referênciaproduto|kodproduktu|kodtowaru|nrkatalogowy|numerkatalogowy|nrref|\
    kódproduktu|kódzboží|katalogovéčíslo|codprodus|cikkszám|termékkód|tootekood|produktakods|preceskods|\
    prekėskodas|tuotenumero|tuotekoodi|šifraartikla|šifraproizvoda|šifraizdelka|ürünkodu|stokkodu|артикул|\
    кодтовара|кодтовару|кодпродукта|κωδικόςπροϊόντος|商品番号|商品コード|品番|货号|商品编号|상품코드|\
    mãsảnphẩm|kodeproduk|รหัสสินค้า|מקט|קודמוצר|商品編號|رمزالمنتج";

/// Words that mean the same only close to the product's name.
pub const LOOSE_SKU_LABELS: &str = "code|item|ref|reference|article|art|style|id|réf|référence|codice|cod|rif|\
    riferimento|código|codigo|cód|referencia|referência|kod|kód|kods|kodas|kood|symbol|indeks|šifra|код|арт|κωδικός";

pub const GTIN_LABELS: &str =
    "ean|eancode|codeean|codiceean|gtin|upc|isbn|barcode|codebarres|штрихкод";

/// How the class or id of an element that holds that number ends, without `-` and `_`.
pub const SKU_NAMES: &str =
    "sku|productcode|productnumber|productreference|itemcode|itemnumber|articlenumber";
