<?xml version="1.0"?>
<!-- An HTML table of each customer's orders, sorted and summed. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="html"/>
  <xsl:key name="orders" match="order" use="@customer"/>
  <xsl:template match="/orders">
    <html>
      <xsl:for-each select="order[generate-id() = generate-id(key('orders', @customer))]">
        <xsl:sort select="@customer"/>
        <h2><xsl:value-of select="@customer"/></h2>
        <table><xsl:apply-templates select="key('orders', @customer)"/></table>
      </xsl:for-each>
    </html>
  </xsl:template>
  <xsl:template match="order">
    <tr id="order-{@id}">
      <xsl:for-each select="item">
        <td><xsl:value-of select="concat(name, ': ', format-number(price, '0.00'))"/></td>
      </xsl:for-each>
      <td><xsl:value-of select="sum(item/price)"/></td>
    </tr>
  </xsl:template>
</xsl:stylesheet>
